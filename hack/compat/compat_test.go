package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	workflows = "config/crd/bases/roiergasias.io_workflows.yaml"
	steps     = "api/v1alpha1/step_types.go"
	reference = "docs/cli.md"
)

// Each case edits the first match in a copy of the repository, whose present state counts as released.
func TestOnlyIncompatibleChangesAreFlagged(t *testing.T) {
	for name, c := range map[string]struct{ file, old, new, want string }{
		"a removed field":     {workflows, ` isolate:`, ` apart:`, `Workflow.spec.finally\[\].isolate is gone`},
		"another type":        {workflows, `type: boolean`, `type: string`, `type was boolean, and is string`},
		"a tighter bound":     {workflows, `maxItems: 1000`, `maxItems: 999`, `maxItems was 1000, and is 999`},
		"a looser bound":      {workflows, `maxItems: 1000`, `maxItems: 1001`, ``},
		"a higher minimum":    {workflows, `minimum: 0`, `minimum: 1`, `minimum was 0, and is 1`},
		"a new bound":         {workflows, `( +)maxProperties: 256`, "$0\n${1}minProperties: 1", `minProperties was not set, and is 1`},
		"a newly needed one":  {workflows, `( +)- run\n`, "$0$1- shell\n", `requires shell was not set`},
		"one no more needed":  {workflows, ` +- run\n`, ``, ``},
		"a new rule":          {workflows, `x-kubernetes-validations:\n( +)-`, "$0 rule: 1 > 2\n$1-", `rule \w+ was not set, and is 1 > 2`},
		"a dropped rule":      {workflows, ` +- message: .*\n +rule: has\(self.max\).*\n`, ``, `rule \w+ was has\(self.max\).*, and is not set`},
		"a reworded rule":     {workflows, `- message: `, `- message: please `, `message \w+ was .*, and is please`},
		"a dropped pattern":   {workflows, ` +pattern: .*\n`, ``, `pattern was .*, and is not set`},
		"a dropped enum":      {workflows, ` +enum:\n +- JobComplete\n +- Early\n +- Ahead\n`, ``, `handoff: enum was JobComplete Early Ahead, and is not set`},
		"a lost enum value":   {workflows, ` +- Early\n`, ``, `handoff: enum was JobComplete Early`},
		"a new enum value":    {workflows, `( +)- Early\n`, "$0$1- Late\n", ``},
		"a lost short name":   {workflows, `- rwf`, `- wf`, `Workflow as rwf is gone`},
		"a new field":         {workflows, `( +)isolate:`, "${1}apart: {type: object, required: [x]}\n$0", ``},
		"another description": {workflows, `description: \|-\n( +)`, "${0}New. ", ``},

		"a renamed Go field": {steps, `\tIsolate bool`, `Apart bool`, `v1alpha1.Step.Isolate is gone`},
		"another Go type":    {steps, `Retries int32`, `Retries int64`, `Step.Retries: type was int32, and is int64`},
		"a new Go field":     {steps, `\tIsolate bool`, "Apart bool\n$0", ``},
		"another constant":   {"api/v1alpha1/labels.go", `"roiergasias.io/step"`, `"step"`, `StepLabel: value was`},
		"another signature":  {"api/v1alpha1/phase.go", `Final\(\)`, `Final(now bool)`, `Final: func was \(\) \(bool\)`},

		"a removed command":  {reference, `## fetch`, `## pull`, `roiergasias fetch is gone`},
		"a removed flag":     {reference, "`--dry-run`", "`--dry`", `--dry-run is gone`},
		"a lost shorthand":   {reference, "`-p, ", "`", `shorthand was -p`},
		"a new shorthand":    {reference, "`--dry-run`", "`-y, --dry-run`", ``},
		"a new argument":     {reference, "`--dry-run`", "`--dry-run MODE`", `argument was not set`},
		"another default":    {reference, "default: `7d`", "default: `1d`", `gc --older-than: default was 7d, and is 1d`},
		"an operator's flag": {"main.go", `"leader-elect"`, `"elect"`, `operator --leader-elect is gone`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := releasedCopy(t)
			edit(t, filepath.Join(root, c.file), c.old, c.new)
			// Twice, as a refusal must not make the change count as released.
			for range 2 {
				if err := check(root, false); (err == nil) != (c.want == "") || err != nil && !regexp.MustCompile(c.want).MatchString(err.Error()) {
					t.Fatalf("got %v, want %q", err, c.want)
				}
			}
		})
	}
}

func TestWhatIsAddedCountsAsReleased(t *testing.T) {
	root := releasedCopy(t)
	edit(t, filepath.Join(root, steps), `\tIsolate bool`, "Apart bool\n$0")
	must(t, check(root, false))
	edit(t, filepath.Join(root, steps), `Apart bool`, "")
	if err := check(root, false); err == nil || !strings.Contains(err.Error(), "Step.Apart is gone") {
		t.Errorf("got %v", err)
	}
}

func releasedCopy(t *testing.T) string {
	root := t.TempDir()
	for _, dir := range []string{"api", "config/crd/bases", releasedDir} {
		must(t, os.CopyFS(filepath.Join(root, dir), os.DirFS(filepath.Join("../..", dir))))
	}
	must(t, os.Mkdir(filepath.Join(root, "docs"), 0o755))
	for _, file := range []string{reference, "main.go"} {
		text, err := os.ReadFile(filepath.Join("../..", file))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(root, file), text, 0o644))
	}
	must(t, check(root, true))
	return root
}

func edit(t *testing.T, path, old, replacement string) {
	text, err := os.ReadFile(path)
	must(t, err)
	pattern := regexp.MustCompile(old)
	at := pattern.FindSubmatchIndex(text)
	if at == nil {
		t.Fatalf("%s does not hold %q", path, old)
	}
	edited := string(text[:at[0]]) + string(pattern.Expand(nil, []byte(replacement), text, at)) + string(text[at[1]:])
	must(t, os.WriteFile(path, []byte(edited), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
