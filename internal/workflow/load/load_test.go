package load

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "sigs.k8s.io/yaml"
)

const steps = "  steps: [{name: a, run: b}]\n"

func mustLoad(t *testing.T, text string) *Document {
	t.Helper()
	d, err := Bytes("flow.yaml", []byte(text))
	if err != nil || len(d.mistakes) > 0 {
		t.Fatal(err, d)
	}
	return d
}

func wantJSON(t *testing.T, got any, want string) {
	t.Helper()
	data, err := json.Marshal(got)
	if diff := cmp.Diff(want, string(data)); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestScalarsStayAsTyped(t *testing.T) {
	for _, text := range []string{"1.10", "007", "no", "1e3", "12345678901234567890", "2024-02-03", "True", "null", "~", "0x1F", ".inf", ""} {
		if got, ok := mustLoad(t, "spec:\n  params:\n    x: "+text+"\n"+steps).Spec().Params["x"]; !ok || got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAnEmptyListDiffersFromNone(t *testing.T) {
	d := mustLoad(t, "spec: {steps: [{name: a, run: b, needs: [], inputs: []}, {name: c, run: d, needs: }]}")
	wantJSON(t, d.Spec().Steps, `[{"name":"a","run":"b","needs":[],"inputs":[]},{"name":"c","run":"d"}]`)
}

func TestAnchorsAndMerges(t *testing.T) {
	d := mustLoad(t, `
x-gpu: &gpu {node: big, cache: yes, resources: {limits: {cpu: 0.50, gpu: 1}}}
spec:
  steps:
    - {<<: *gpu, name: a, run: &script b, node: own, retries: 2.0}
    - {name: c, run: *script}`)
	wantJSON(t, d.Spec().Steps, `[{"name":"a","run":"b","retries":2,"cache":true,"node":"own","resources":{"limits":{"cpu":"0.50","gpu":"1"}}},{"name":"c","run":"b"}]`)
}

func TestJobTemplateIsTypedAsAJobWants(t *testing.T) {
	d := mustLoad(t, "spec:\n"+steps+`  jobTemplate:
    metadata: {labels: {version: 1.10}, creationTimestamp: null}
    spec:
      template:
        spec:
          hostIPC: true
          volumes: [{name: a, secret: {defaultMode: 0644}}, {name: b, $patch: delete}]
          containers:
            - env: [{name: A, value: 007}]
              readinessProbe: {httpGet: {port: 80}}
              resources: {limits: {cpu: .5, gpu: 1}}`)
	wantJSON(t, d.Spec().JobTemplate, `{"metadata":{"labels":{"version":"1.10"}},"spec":{"template":{"spec":{`+
		`"containers":[{"env":[{"name":"A","value":"007"}],"readinessProbe":{"httpGet":{"port":80}},"resources":{"limits":{"cpu":".5","gpu":1}}}],`+
		`"hostIPC":true,"volumes":[{"name":"a","secret":{"defaultMode":420}},{"$patch":"delete","name":"b"}]}}}}`)
}

func TestWhatKubectlPrintedIsANewRun(t *testing.T) {
	d := mustLoad(t, `
apiVersion: v1
kind: List
items:
- apiVersion: roiergasias.io/v1alpha1
  kind: Workflow
  metadata:
    annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}", note: kept}
    creationTimestamp: "2026-01-02T03:04:05Z"
    generation: 2
    labels: {team: ml, roiergasias.io/cronworkflow: nightly}
    managedFields: [{fieldsV1: {"f:spec": {.: {}}}, time: 2026-01-02T03:04:05Z}]
    name: a.b
    namespace: ml
    ownerReferences: [{kind: CronWorkflow, name: nightly, controller: true}]
    resourceVersion: "12"
    uid: 1234-5678
  spec: {approved: [a], cancel: true, steps: [{name: a, run: b}]}
  status: {phase: Cancelled, fromANewerRelease: 1}`)
	want := metav1.ObjectMeta{Name: "a.b", Namespace: "ml", Labels: map[string]string{"team": "ml"}, Annotations: map[string]string{"note": "kept"}}
	if diff := cmp.Diff(want, d.Workflow.ObjectMeta); diff != "" {
		t.Error(diff)
	}
	wantJSON(t, d.Spec(), `{"steps":[{"name":"a","run":"b"}]}`)
	if d.Workflow.Status.Phase != "" || len(d.Warnings) != 1 {
		t.Errorf("status %v, warnings %q", d.Workflow.Status, d.Warnings)
	}
}

func TestAFileWithoutANameGetsOne(t *testing.T) {
	for path, want := range map[string]string{
		"My Project/workflow.yaml": "my-project", "a/Train_v1.2.yml": "train-v1-2", "a/模型.yaml": "workflow",
		strings.Repeat("a", 62) + "-b.yaml": strings.Repeat("a", 62),
	} {
		if d, err := Bytes(path, []byte("spec:\n"+steps)); err != nil || d.Name() != want {
			t.Errorf("%s: got %v, %v; want %s", path, d, err, want)
		}
	}
	if got := mustLoad(t, "metadata: {generateName: train-}\nspec:\n"+steps).Name(); got != "train" {
		t.Errorf("got %s", got)
	}
}

func TestADirectoryStandsForItsWorkflowFile(t *testing.T) {
	dir := t.TempDir()
	const text = "version: 0.1\ntask: [{node: a}]\n"
	if err := os.WriteFile(filepath.Join(dir, DefaultFile), []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	d, err := File(dir)
	if err != nil || d.Dir != dir || !d.Bare || !d.Legacy.Split() || d.Spec().WorkflowYAML.YAML != text {
		t.Fatalf("%+v, %v", d, err)
	}
}

func TestSetParamsOverridesOnlyWhatIsDeclared(t *testing.T) {
	d := mustLoad(t, "spec: {schedule: '@daily', workflowTemplate: {spec: {params: {rate: 1, seed: 2}}}}")
	if err := d.SetParams([]string{"rate=x", "rate=a=b, c", "seed="}); err != nil {
		t.Fatal(err)
	}
	wantJSON(t, d.Cron.Spec.WorkflowTemplate.Spec.Params, `{"rate":"a=b, c","seed":""}`)
	for assignment, want := range map[string]string{"rat=1": `declares rate, seed; did you mean "rate"?`, "rate": "name=value"} {
		if err := d.SetParams([]string{assignment}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", assignment, err)
		}
	}
}

func TestNotesSayWhatKubectlNeeds(t *testing.T) {
	const spec = `spec:
  params: {a: 1.10, b: "1.10", c: no, n: x, d: 2024-02-03}
  resources: {limits: {cpu: 0.5, gpu: 1}}
  parallelism: "2"
` + steps
	want := []string{
		`flow.yaml:3:15: kubectl would read this as a number; for kubectl, write "1.10"`,
		`flow.yaml:3:35: kubectl would read this as a boolean; for kubectl, write "no"`,
		`flow.yaml:3:39: kubectl would rename this key; for kubectl, write "n"`,
		`flow.yaml:4:29: kubectl would read this as a number; for kubectl, write "0.5"`,
		`flow.yaml:5:16: kubectl would read this as text; for kubectl, write 2 without quotes`,
	}
	if diff := cmp.Diff(want, mustLoad(t, "apiVersion: roiergasias.io/v1alpha1\n"+spec).Notes); diff != "" {
		t.Error(diff)
	}
	if notes := mustLoad(t, spec).Notes; notes != nil {
		t.Errorf("a file that is not for kubectl got %q", notes)
	}
}

func TestNotesAgreeWithKubectlsYAMLLibrary(t *testing.T) {
	for text := range strings.FieldsSeq(`1.10 007 08 0o7 0b1 0x1F 1_000 1e3 1e-4 +1 .5 5. 12345678901234567890 1.2.3 12:30 1Gi
		y N yes oN Off true tRUE null Null ~ 2024-02-03 2024-02-03T04:05:06Z = "1" 'no'`) {
		var read map[string]any
		if err := kubeyaml.Unmarshal([]byte("x: "+text), &read); err != nil {
			t.Fatal(err)
		}
		d := mustLoad(t, "apiVersion: roiergasias.io/v1alpha1\nspec:\n  params:\n    x: "+text)
		if same := read["x"] == d.Spec().Params["x"]; same != (d.Notes == nil) {
			t.Errorf("kubectl reads %s as %#v, and the notes are %q", text, read["x"], d.Notes)
		}
	}
}

func TestSnippetPointsAtTheColumn(t *testing.T) {
	long := strings.Repeat("x", 70)
	for _, c := range []struct {
		source string
		column int
		want   string
	}{
		{"\t東京: \x1b", 6, "  12 | →東京: \uFFFD\n     |        ^"},
		{"s3://me:secret@host x", 21, "  12 | s3://me:******@host x\n     |                     ^"},
		{"a" + long + long + "b", 72, "  12 | ..." + long + long + "...\n     | " + strings.Repeat(" ", 73) + "^"},
	} {
		if got := (Error{Pos: Position{"f", 12, c.column}, Source: c.source}).Snippet(); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}
