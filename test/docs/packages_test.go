package docs

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// packagesInModule lists the directories that hold Go files. Unlike `go list`, it sees packages behind
// build tags, and makes `go test` notice a new package in place of using a cached result.
func packagesInModule(t *testing.T) (dirs []string) {
	root := os.DirFS("../..")
	testkit.Must(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && isOutsideModule(root, name):
			return fs.SkipDir
		case !entry.IsDir() && path.Ext(name) == ".go":
			dirs = append(dirs, path.Dir(name))
		}
		return nil
	}))
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func isOutsideModule(root fs.FS, dir string) bool {
	name := path.Base(dir)
	_, err := fs.Stat(root, dir+"/go.mod")
	return err == nil || dir == "bin" || name == "testdata" || name == "node_modules" || strings.HasPrefix(name, ".")
}

// packagesInMap lists the names in the first column of the tables under the heading "Packages".
func packagesInMap(t *testing.T) (dirs []string) {
	_, section, _ := strings.Cut(readPage(t, "../../docs/architecture.md").prose, "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for line := range strings.Lines(section) {
		if cells := strings.Split(line, "|"); len(cells) > 2 {
			for _, name := range codeSpan.FindAllString(cells[1], -1) {
				dirs = append(dirs, strings.Trim(name, "`"))
			}
		}
	}
	return dirs
}

func TestTheMapOfPackagesMatchesTheCode(t *testing.T) {
	inModule, inMap := packagesInModule(t), packagesInMap(t)
	if len(inModule) == 0 {
		t.Fatal("found no packages")
	}
	for _, dir := range inModule {
		if !slices.Contains(inMap, dir) {
			t.Errorf("docs/architecture.md lacks the package %s; add a row that says what belongs there", dir)
		}
	}
	for _, dir := range inMap {
		if !slices.Contains(inModule, dir) {
			t.Errorf("docs/architecture.md lists the package %s, which does not exist; remove or rename its row", dir)
		}
	}
}
