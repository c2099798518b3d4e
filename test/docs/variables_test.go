package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

var (
	// A name that ends in "_" is a prefix, which the table writes with a final "*".
	variableInCode  = regexp.MustCompile(`"(ROI_[A-Z0-9_]+)`)
	variableInTable = regexp.MustCompile("(?m)^\\| `(ROI_[A-Z0-9_]+)\\*?` \\|")
)

// variablesInCode maps each ROI_ variable that starts a string in the product's code to a file that has it.
func variablesInCode(t *testing.T) map[string]string {
	found := map[string]string{}
	for _, root := range []string{"api", "cmd", "controllers", "internal", "main.go"} {
		testkit.Must(t, filepath.WalkDir("../../"+root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			code, err := os.ReadFile(path)
			for _, match := range variableInCode.FindAllSubmatch(code, -1) {
				found[string(match[1])] = path
			}
			return err
		}))
	}
	return found
}

func TestTheTableOfVariablesMatchesTheCode(t *testing.T) {
	inCode := variablesInCode(t)
	if len(inCode) == 0 {
		t.Fatal("found no variables in the code")
	}
	listed := map[string]bool{}
	for _, row := range variableInTable.FindAllStringSubmatch(readPage(t, "../../docs/variables.md").prose, -1) {
		listed[row[1]] = true
		if inCode[row[1]] == "" {
			t.Errorf("docs/variables.md lists %s, which the code does not have; remove its row", row[1])
		}
	}
	for name, path := range inCode {
		if !listed[name] {
			t.Errorf("%s has the variable %s; add a row for it to docs/variables.md", path, name)
		}
	}
}
