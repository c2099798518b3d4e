// Package architecture_test holds the rules of docs/architecture.md that the compiler does not.
package architecture_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

const module = "github.com/roiergasias/roiergasias"

// directions says what the packages that match from may not import. The rule also holds for
// the packages of ours that they import. Paths in our module start with "./".
var directions = []struct{ rule, from, never string }{
	{"the planner does no I/O", `^\./internal/plan`,
		`^(os|os/.*|syscall|net|net/http|io/ioutil)$|^k8s\.io/client-go|controller-runtime|^gocloud\.dev|^\./internal/storage/(store|bucket|scan|code|git)`},
	{"the runner has no Kubernetes client", `^\./(cmd|internal)/runner`, `k8s\.io|^\./api|^\./internal/plan`},
	{"the operator has no store", `^\./($|controllers|internal/operator)`,
		`^\./internal/(storage/(store|bucket)|runner$|runner/(process|transfer)|client|cli|ui)|^gocloud\.dev`},
	{"storage knows nothing of workflows", `^\./internal/storage`, `k8s\.io|^\./(api|internal/(plan|workflow|client|cli))|^\./internal/runner$`},
	{"the client does not know who shows its data", `^\./internal/client`, `^\./(internal/(cli$|cli/|ui)|controllers)|cobra`},
	{"runs is the same for a laptop and a cluster", `^\./internal/client/runs`, `^\./internal/client/(kube|laptop)|^k8s\.io/client-go|controller-runtime`},
	{"the web page does not run commands", `^\./internal/ui$`, `^\./internal/cli$`},
	{"text depends on nothing else of ours", `^\./internal/text`, `^\./(api|controllers|internal/(cli|operator|plan|runner|storage|ui|workflow))`},
}

func TestImportsPointTheRightWay(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"/...").Output()
	testkit.Must(t, err)
	imports := map[string][]string{}
	for line := range strings.Lines(strings.NewReplacer(module+"/", "./", module, "./").Replace(string(out))) {
		words := strings.Fields(line)
		imports[words[0]] = words[1:]
	}
	for _, d := range directions {
		from, never, seen := regexp.MustCompile(d.from), regexp.MustCompile(d.never), map[string]bool{}
		var visit func(trail, name string)
		visit = func(trail, name string) {
			if never.MatchString(name) {
				t.Errorf("%s, but %s", d.rule, trail)
			} else if !seen[name] {
				seen[name] = true
				for _, next := range imports[name] {
					visit(trail+" imports "+next, next)
				}
			}
		}
		for name := range imports {
			if from.MatchString(name) && !strings.HasSuffix(name, "test") {
				visit(name, name)
			}
		}
		if len(seen) == 0 {
			t.Errorf("no package matches the rule that %s", d.rule)
		}
	}
}
