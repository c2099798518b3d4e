package load

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// inProject writes files, given as a name and a text in turn, into a new current directory. It loads the first.
func inProject(t *testing.T, files ...string) *Document {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "code")
	testkit.Must(t, os.Mkdir(dir, 0o755))
	t.Chdir(dir)
	for i := 0; i < len(files); i += 2 {
		testkit.Must(t, os.MkdirAll(filepath.Dir(files[i]), 0o755))
		if target, isLink := strings.CutPrefix(files[i+1], "-> "); isLink {
			testkit.Must(t, os.Symlink(target, files[i]))
		} else {
			testkit.Must(t, os.WriteFile(files[i], []byte(files[i+1]), 0o644))
		}
	}
	d, err := File(files[0])
	testkit.Must(t, err)
	return d
}

func mustPlan(t *testing.T, d *Document) *plan.Plan {
	t.Helper()
	p, err := d.Check(plan.Laptop)
	testkit.Must(t, err)
	return p
}

func TestUsedStepsWaitAsTheirFilesSay(t *testing.T) {
	p := mustPlan(t, inProject(t,
		"a.yaml", `spec:
  steps:
    - {name: one, run: x}
    - {name: g, uses: lib/b.yaml}
    - {name: two, run: x}
    - {name: h, uses: lib/c, needs: [late]}
    - {name: late, needs: [g-left], run: x}
  finally: [{name: f, uses: lib/c}, {name: end, run: x}]`,
		"lib/b.yaml", `spec: {steps: [{name: left, run: x}, {name: right, needs: [], uses: c}, {name: tail, needs: [left], run: x}]}`,
		"lib/c/workflow.yaml", `spec: {steps: [{name: a, run: x}, {name: b, run: x}]}`))
	var got []string
	for _, step := range p.Steps {
		line := []string{step.Name + ":"}
		for _, parent := range step.Parents {
			line = append(line, p.Steps[parent].Name)
		}
		got = append(got, strings.Join(line, " "))
	}
	wantJSON(t, got, `["one:","g-left: one","g-right-a: one","g-right-b: g-right-a","g-tail: g-left","two: g-right-b g-tail",`+
		`"h-a: late","h-b: h-a","late: g-left","f-a: two h-b","f-b: f-a","end: f-b"]`)
	wantJSON(t, p.Step("g-right-b").Origin, `{"file":"lib/c/workflow.yaml","calls":["g","g-right"]}`)
}

func TestTheCallsSettingsWinOverTheStepsAndThoseOverTheFiles(t *testing.T) {
	d := inProject(t,
		"a.yaml", `spec: {params: {n: gpu}, steps: [{name: g, uses: b.yaml, when: 'params.n != ""', node: "${{ params.n }}", env: {C: call}, with: {user: 7}}]}`,
		"b.yaml", `spec:
  params: {user: "0", unread: x}
  image: file
  python: ""
  env: {A: file, B: file, C: file}
  resources: {limits: {cpu: 1, memory: 1Gi}}
  jobTemplate: {spec: {template: {spec: {securityContext: {runAsUser: "${{ params.user }}"}, containers: [{env: [{name: X, value: a}, {name: Z}]}]}}}}
  steps:
    - name: s
      run: x
      when: params.user > 1
      node: step
      env: {B: step, C: step}
      resources: {limits: {cpu: 2}}
      jobTemplate: {spec: {template: {spec: {containers: [{image: template, env: [{name: X, value: b}], resources: {limits: {memory: 2Gi}}}]}}}}`)
	mustPlan(t, d)
	step := d.Spec().Steps[0]
	wantJSON(t, d.Spec().Params, `{"g-user":"7","n":"gpu"}`)
	wantJSON(t, []any{step.Env, step.Python, step.Image, step.Node, step.Resources},
		`[{"A":"file","B":"step","C":"call"},"","","${{ params.n }}",{"limits":{"cpu":"2"}}]`)
	wantJSON(t, step.JobTemplate, `{"spec":{"template":{"spec":{"containers":[{"env":[{"name":"X","value":"b"},{"name":"Z"}],"image":"template",`+
		`"resources":{"limits":{"memory":"2Gi"}}}],"securityContext":{"runAsUser":"${{ params.g-user }}"}}}}}`)
	if want := `(params.n != "") && (params.g-user > 1)`; step.When != want {
		t.Errorf("when is %s, not %s", step.When, want)
	}
}

func TestAScheduleUsesAWholeFile(t *testing.T) {
	d := inProject(t,
		"schedules/night.yaml", `spec:
  schedule: "@daily"
  workflowTemplate:
    metadata: {labels: {a: schedule}}
    uses: ../pipelines/a.yaml
    with: {day: "${{ run.scheduledTime }}", rate: 1.10}
    spec: {timeout: 2h, env: {B: b}}`,
		"pipelines/a.yaml", `metadata: {namespace: ml, labels: {a: file, b: file}}
spec:
  root: ..
  timeout: 1h
  env: {A: "${{ params.day }}"}
  params: {day: today, rate: "1", other: x}
  steps: [{name: s, run: 'echo ${{ params.day }} ${{ params.rate }}'}]
  finally: [{name: f, uses: b.yaml}]`,
		"pipelines/b.yaml", `spec: {steps: [{name: s, run: x}]}`)
	mustPlan(t, d)
	wantJSON(t, d.Cron.Spec.WorkflowTemplate, `{"metadata":{"labels":{"a":"schedule","b":"file"}},"spec":{`+
		`"steps":[{"name":"s","run":"echo ${{ params.day }} ${{ params.rate }}","origin":{"file":"pipelines/a.yaml","references":{"params.day":"${{ run.scheduledTime }}"}}}],`+
		`"finally":[{"name":"f-s","run":"x","origin":{"file":"pipelines/b.yaml","calls":["f"]}}],`+
		`"params":{"other":"x","rate":"1.10"},"env":{"A":"${{ run.scheduledTime }}","B":"b"},"root":"..","timeout":"2h"}}`)
	if !SameDir(d.Dir, ".") || d.File != "schedules/night.yaml" || d.Cron.Namespace != "ml" {
		t.Errorf("it is %s in %s, for the namespace %q", d.File, d.Dir, d.Cron.Namespace)
	}
}

func TestWhatIsForAWholeRunGetsAWarningUnlessItIsTheRunsToo(t *testing.T) {
	d := inProject(t,
		"a.yaml", `spec: {store: {url: "s3://b"}, steps: [{name: g, uses: b.yaml}, {name: h, uses: b.yaml}]}`,
		"b.yaml", "metadata: {name: b, labels: {a: b}}\nspec:\n  store: {url: 's3://b'}\n  timeout: 1h\n  notify: [{secretName: s}]\n"+steps)
	mustPlan(t, d)
	const rest = ", which is for a whole run and so comes from a.yaml"
	wantJSON(t, d.Warnings, `["b.yaml:5:3: ignoring notify`+rest+`","b.yaml:4:3: ignoring timeout`+rest+`","b.yaml:1:21: ignoring labels`+rest+`"]`)
}

func TestADefaultThatHidesTheCallersParamGetsAWarning(t *testing.T) {
	d := inProject(t,
		"a.yaml", `spec:
  params: {raw: prod, unread: x}
  steps:
    - {name: forgot, uses: b.yaml}
    - {name: passed, uses: b.yaml, with: {raw: "${{ params.raw }}"}}
    - {name: meant, uses: b.yaml, with: {raw: dev}}`,
		"b.yaml", `spec:
  params: {raw: dev, unread: y, own: z}
  steps: [{name: a, run: "x ${{ params.raw }} ${{ params.own }}"}, {name: b, run: "x ${{ params.raw }}"}]`)
	mustPlan(t, d)
	if len(d.Warnings) != 1 || !strings.HasPrefix(d.Warnings[0], "a.yaml:4:22: b.yaml gets its own default for the param raw, not the value in a.yaml") {
		t.Errorf("the warnings are %q", d.Warnings)
	}
}

func TestEachMistakeWithUsesIsShownOnceAtItsPlace(t *testing.T) {
	call := func(fields string) string {
		return "spec:\n  params: {mine: x}\n  steps:\n  - {name: first, run: x}\n  - {name: g, " + fields + "}\n"
	}
	used := func(fields string) string {
		return "spec:\n  params: {rate: '1'}\n  steps:\n  - {name: s, " + fields + "}\n"
	}
	cron := func(fields string) string {
		return "spec:\n  schedule: '@daily'\n  workflowTemplate: {" + fields + "}\n"
	}
	b, plain, long := call("uses: b.yaml"), used("run: x"), strings.Repeat("x", 62)
	for name, c := range map[string]struct{ a, b, want string }{
		"a missing file":      {call("uses: bb.yaml"), plain, `^a.yaml:5:21: there is no file bb.yaml.*"b.yaml"`},
		"a nested one":        {b, used("uses: zzz"), `^b.yaml:4:21: there is no file zzz.* \(used at a.yaml:5:15\)$`},
		"a cycle":             {b, used("uses: ./a.yaml"), `^b.yaml:4:21: .*cycle: a.yaml uses b.yaml uses a.yaml \(used at a.yaml:5:15\)$`},
		"outside":             {call("uses: ../out.yaml"), plain, `^a.yaml:5:21: .*outside the code`},
		"outside by a link":   {b, "-> ../out.yaml", `^a.yaml:5:21: b.yaml leads to .*/out.yaml, which is outside the code`},
		"an absolute path":    {call("uses: /b.yaml"), plain, `^a.yaml:5:21: uses names a file in the code`},
		"a reference":         {call("uses: '${{ params.mine }}'"), plain, `^a.yaml:5:21: references do not work in uses`},
		"an unknown param":    {call("uses: b.yaml, with: {rat: 1}"), plain, `^a.yaml:5:36: unknown param "rat": b.yaml:2:3 declares rate.*"rate"`},
		"the caller's param":  {b, used("run: 'a ${{ params.mine }}'"), `^b.yaml:4:23: unknown param "mine"`},
		"the caller's step":   {b, used("run: 'a ${{ steps.first.v }}'"), `^b.yaml:4:23: .*unknown step "first"; a used file knows only its own`},
		"needing that":        {b, used("run: x, needs: [first]"), `^b.yaml:4:31: step "s" needs unknown step "first"`},
		"a bad value":         {call("uses: b.yaml, with: {rate: 'a ${{ params.no }}'}"), used("run: 'a ${{ params.rate }}'"), `^a.yaml:5:45: unknown param "no"`},
		"an axis in with":     {call("uses: b.yaml, with: {rate: '${{ matrix.i }}'}"), plain, `^a.yaml:5:43: matrix.i cannot be used here`},
		"a value too early":   {call("needs: [], uses: b.yaml, with: {rate: 'a ${{ steps.first.v }}'}"), used("run: 'a ${{ params.rate }}'"), `^a.yaml:5:56: step "g-s" reads steps.first.v, but does not wait`},
		"a value in timeout":  {call("uses: b.yaml, with: {rate: '${{ steps.first.v }}'}"), used("run: x, timeout: '${{ params.rate }}'"), `^a.yaml:5:43: steps.first.v cannot be used in timeout`},
		"mixed text in when":  {call("uses: b.yaml, with: {rate: 'a${{ params.mine }}'}"), used("run: x, when: params.rate > 1"), `^b.yaml:4:29: .*value at a.yaml:5:36 must be one reference`},
		"a new reference":     {call("uses: b.yaml, with: {rate: '${{ params.mine }}$'}"), used("run: x, env: {A: '${{ params.rate }}{{ run.name }}'}"), `^b.yaml:4:33: .*put something between`},
		"after a longer name": {b, used("run: x, env: {A: '${{ params.rate }} ${{ run.no }}'}"), `^b.yaml:4:52: unknown reference run.no.* \(used at a.yaml:5:15\)$`},
		"a joined condition":  {call("uses: b.yaml, when: 'true'"), used("run: x, when: params.rate > nope"), `^b.yaml:4:43: bad condition`},
		"the call's one":      {call("uses: b.yaml, when: 1 > nope"), used("run: x, when: 'true'"), `^a.yaml:5:39: bad condition`},
		"used twice":          {b + "  - {name: h, uses: b.yaml}", used("run: x, retries: 101"), `^b.yaml:4:32: retries is from 0`},
		"a file's setting":    {b, plain + "  resources: {limits: {cpu: much}}", `^b.yaml:5:29: `},
		"a typo there":        {b, used("run: x, outpts: [a]"), `^b.yaml:4:23: unknown field "outpts".*used at a.yaml:5:15`},
		"bad YAML":            {b, "spec: [", `^b.yaml:1:`},
		"no steps":            {b, "spec: {}", `^a.yaml:5:21: b.yaml has no steps`},
		"a schedule":          {b, cron("spec: {}"), `^a.yaml:5:21: b.yaml is a CronWorkflow`},
		"finally":             {b, plain + "  finally: [{name: f, run: x}]", `^b.yaml:5:3: .*cannot have finally`},
		"files":               {b, plain + "  files: {a: b}", `^b.yaml:5:3: .*cannot have files`},
		"another root":        {b, plain + "  root: ..", `^b.yaml:5:9: root must lead to the code`},
		"run too":             {call("uses: b.yaml, run: x"), plain, `^a.yaml:5:29: a step has one of run and uses`},
		"a matrix":            {call("uses: b.yaml, matrix: {i: [a]}"), plain, `^a.yaml:5:29: matrix does not go with uses`},
		"cache":               {call("uses: b.yaml, cache: true"), plain, `^a.yaml:5:29: cache does not go with uses`},
		"with alone":          {call("run: x, with: {a: b}"), plain, `^a.yaml:5:23: with goes with uses`},
		"a clash":             {b + "  - {name: g-s, run: x}", plain, `^a.yaml:6:12: this step and the one at b.yaml:4:6 are both named "g-s"`},
		"a long name":         {b, "spec: {steps: [{name: " + long + ", run: x}]}", `^b.yaml:1:23: .*has 64 characters, and the limit is 63`},
		"a clash of params":   {strings.Replace(b, "mine", "g-rate", 1), used("run: 'a ${{ params.rate }}'"), `^b.yaml:2:12: .*"g-rate", which a.yaml:2:12 declares too`},
		"a directive":         {call("uses: b.yaml, jobTemplate: {spec: {$patch: replace}}"), used("run: x, jobTemplate: {}"), `^a.yaml:5:50: \$patch cannot be used`},
		"a schedule's file":   {cron("uses: zzz"), plain, `^a.yaml:3:28: there is no file zzz`},
		"a schedule's param":  {cron("uses: b.yaml, with: {no: 1}"), plain, `^a.yaml:3:43: unknown param "no": b.yaml:2:3`},
		"a schedule's steps":  {cron("uses: b.yaml, spec: {steps: []}"), plain, `^a.yaml:3:43: steps cannot be in the spec beside uses`},
		"a schedule's code":   {cron("uses: ../lib/out.yaml"), plain, `^a.yaml:3:28: this file is outside the code of ../lib/out.yaml`},
		"in a scheduled file": {cron("uses: b.yaml"), used("run: x, retries: 101"), `^b.yaml:4:32: retries .*used at a.yaml:3:22`},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := inProject(t, "a.yaml", c.a, "b.yaml", c.b, "../out.yaml", plain, "../lib/out.yaml", plain).Check(plan.Laptop)
			mistakes, _ := errors.AsType[Errors](err)
			if len(mistakes) != 1 || !regexp.MustCompile(c.want).MatchString(mistakes[0].Error()) {
				t.Errorf("want one mistake like %s, got:\n%v", c.want, err)
			}
		})
	}
}

// A value of with that is passed down reaches a script as it was written, at any depth.
func TestALiteralIsNeverReadAgain(t *testing.T) {
	pass := `spec: {params: {p: ""}, steps: [{name: s, uses: %s, with: {p: "${{ params.p }}"}}]}`
	d := inProject(t,
		"a.yaml", `spec: {steps: [{name: 1st, uses: b.yaml, with: {p: "$${{ params.p }}$"}}]}`,
		"b.yaml", fmt.Sprintf(pass, "c.yaml"), "c.yaml", fmt.Sprintf(pass, "d.yaml"),
		"d.yaml", `spec: {params: {p: ""}, steps: [{name: s, run: "echo ${{ params.p }}"}]}`)
	mustPlan(t, d)
	wantJSON(t, []any{d.Spec().Params, d.Spec().Steps[0].Origin.References}, `[{"_1st-p":"${{ params.p }}$"},{"params.p":"${{ params._1st-p }}"}]`)
}
