package schema

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func validator(t *testing.T) func(text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Workflow))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("workflow.json", document); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("workflow.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var file any
		if err := yaml.Unmarshal([]byte(text), &file); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(file)
	}
}

func TestTheExamplesAndTheStarterAreValid(t *testing.T) {
	validate := validator(t)
	paths, _ := filepath.Glob("../examples/*/workflow.yaml")
	if len(paths) == 0 {
		t.Error("found no examples")
	}
	production, _ := filepath.Glob("../examples/production/*.yaml")
	for _, path := range append(append(paths, production...), "../internal/cli/starter/workflow.yaml") {
		text, err := os.ReadFile(path)
		if err == nil {
			err = validate(string(text))
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestWhatTheCLITakesIsValid(t *testing.T) {
	validate := validator(t)
	for _, text := range []string{
		`spec: {params: {a: 1.10, b: true, c: }, steps: [{name: 1, run: true, needs: [], matrix: {x: [1, 2.5]}}]}`,
		`{x-gpu: &gpu {limits: {cpu: 0.5}}, spec: {resources: *gpu, jobTemplate: {spec: {}}, steps: [{name: a, run: b}]}}`,
		`spec: {schedule: "@daily", workflowTemplate: {spec: {steps: [{name: a, run: b}]}}}`,
		`spec: {workflowYAML: {name: a, yaml: b}}`,
		`spec: {steps: [{name: a, uses: b.yaml, with: {c: 1.10}}], finally: [{name: d, uses: e.yaml}]}`,
		`spec: {schedule: "@daily", workflowTemplate: {uses: a.yaml, with: {b: c}, spec: {timeout: 1h}}}`,
		`spec: {timeout: "${{ params.a }}", store: {claimName: "${{ params.a }}"}, envFrom: [{secretRef: {name: "${{ params.a }}"}}],
  jobTemplate: {spec: {activeDeadlineSeconds: "${{ params.a }}"}}, steps: [{name: a, run: b, resources: {limits: {cpu: "${{ params.a }}"}}}]}`,
	} {
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestMistakesAreFlagged(t *testing.T) {
	validate := validator(t)
	for text, want := range map[string]string{
		`steps: []`:                  "missing property 'spec'",
		`spec: {steps: [{name: a}]}`: "missing property 'run'",
		`spec: {steps: [{name: a, run: b, uses: c}]}`:               "/spec/steps/0",
		`spec: {steps: [{name: a, run: b, with: {c: d}}]}`:          "'uses' required",
		`spec: {schedule: a, workflowTemplate: {spec: {}}}`:         "missing property 'steps'",
		`spec: {schedule: a, workflowTemplate: {}}`:                 "missing property 'uses'",
		`spec: {steps: [{name: A_b, run: b}]}`:                      "/spec/steps/0/name",
		`spec: {finally: [{name: a, run: b, output: [c]}]}`:         "'output' not allowed",
		`spec: {steps: [{name: a, run: b, retries: many}]}`:         "/spec/steps/0/retries",
		`spec: {steps: [{name: a, run: b, best: {}}]}`:              "/spec/steps/0/best",
		`spec: {handoff: Late, steps: [{name: a, run: b}]}`:         "/spec/handoff",
		`{apiVersion: v1, spec: {steps: [{name: a, run: b}]}}`:      "/apiVersion",
		`{kind: CronWorkflow, spec: {steps: [{name: a, run: b}]}}`:  "'schedule'",
		`spec: {schedule: a, workflowTemplate: {spec: {stepz: 1}}}`: "'stepz' not allowed",
	} {
		if err := validate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
