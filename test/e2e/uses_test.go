//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

func TestTheProductionExampleRunsByHand(t *testing.T) {
	p := laptop(t)
	p.example("production")
	p.write(".gitignore", "/dev/\n")
	roi := func(file string) string {
		return p.exec("sh", "-c", `roiergasias run "$0" -p prefix=file://dev 2>&1`, file)
	}
	p.exec("python", "make_data.py", "dev/raw/monday.csv")
	wantText(t, roi("train.yaml"), "champion=-1", "publish succeeded")
	wantText(t, roi("infer.yaml"), "prepare-clean cached", "prepare-split cached", "predictions=100")
	wantText(t, roi("train-schedule.yaml"), "fit cached", "publish skipped")
}

// Even without its own validation, kubectl must not apply a file with uses and drop the field.
func TestKubectlRefusesUses(t *testing.T) {
	p := cluster(t)
	p.example("production")
	for file, want := range map[string]string{
		"train.yaml": "spec.steps[0].run: Required value", "train-schedule.yaml": "give one of steps and workflowYAML",
	} {
		for validate, want := range map[string]string{"strict": "unknown field", "false": want} {
			said := p.exec("sh", "-c", `! kubectl apply --dry-run=server -n "$0" --validate="$1" -f "$2" 2>&1`, p.namespace, validate, file)
			if !strings.Contains(said, want) {
				t.Errorf("%s with --validate=%s: got %q, want %q", file, validate, said, want)
			}
		}
	}
}
