//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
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

func TestUsedStepsPassValuesAndFilesBetweenPodsAndShareTheCache(t *testing.T) {
	p := cluster(t)
	p.write("used.yaml", `spec:
  params: {text: ""}
  steps:
    - {name: fit, matrix: {i: [a]}, inputs: [], cache: true, run: 'echo ${{ params.text }} > out', outputs: [out]}
    - {name: join, inputs: [fit], cache: true, run: 'echo "got=$(cat fit/0/out) ${{ steps.fit.i }}" >> "$ROI_VALUES"'}`)
	p.workflow(`
store: {url: "` + p.store() + `", secretName: s3-credentials}
steps: [{name: one, uses: used.yaml, with: {text: '"; $(id) 1.10'}}]`)
	testkit.Equal(t, `"; $(id) 1.10 ["a"]`, p.succeed().step("one-join").Values["got"])
	p.edit("workflow.yaml", "name: one", "name: two")
	testkit.Equal(t, v1alpha1.ReasonCached, p.succeed().step("two-join").Reason)
}
