package plan_test

import (
	"fmt"
	"testing"

	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestBadGroupsAndMemoryBoundsAreRefusedWithPlaceAndCause(t *testing.T) {
	const limit = "resources: {limits: {memory: 1Gi}}, "
	for fields, want := range map[string]string{
		`replicas: 0`:                  `spec.steps[0].replicas: replicas is a whole number from 1 to 256, not "0"`,
		`replicas: 257`:                `not "257"`,
		`replicas: "2.5"`:              `not "2.5"`,
		`replicas: "${{ params.p }}"`:  `not "-1" (filled in from ${{ params.p }})`,
		`replicas: "${{ params.no }}"`: `unknown param "no"`,
		`idleTimeout: "20"`:            `spec.steps[0].idleTimeout: "20" is not a duration`,
		`maxMemory: 1Gi`:               "spec.steps[0].maxMemory: maxMemory needs a memory limit",
		limit + `maxMemory: 512Mi`:     `maxMemory (512Mi) is below the memory limit of step "a" (1Gi)`,
		limit + `maxMemory: 2GB`:       `maxMemory is an amount of memory`,

		limit + `maxMemory: "1e999999999"`:                                      `maxMemory is an amount of memory`,
		limit + `maxMemory: 1Gi, replicas: 256`:                                 "<nil>",
		`matrix: {k: ["2", x]}, replicas: "${{ matrix.k }}"`:                    `spec.steps[0].replicas: replicas is a whole number from 1 to 256, not "x"`,
		`matrix: {k: ["2", x]}, exclude: [{k: x}], replicas: "${{ matrix.k }}"`: "<nil>",
		`replicas: 2, jobTemplate: {spec: {template: {spec: {hostname: h}}}}`:   "its jobTemplate cannot set hostname",
		`replicas: 2, jobTemplate: {spec: {completionMode: NonIndexed}}`:        "its jobTemplate cannot set completionMode",
		`replicas: 2, upload: [{url: "s3://bucket/model", path: model}]`:        "spec.steps[0].upload: the ranks of step \"a\" need a store",
	} {
		_, err := plan.Compile(parse(t, "image: i\nparams: {p: '-1'}\nsteps: [{name: a, run: x, "+fields+"}]"), plan.Options{Target: plan.Cluster})
		testkit.Contains(t, fields+": "+fmt.Sprint(err), want)
	}
}

func TestAGroupIsAloneAndEachOfItsStepRunsHasItsOwnCount(t *testing.T) {
	s := start(t, parse(t, `
image: i
resources: {limits: {memory: 1Gi}}
steps:
  - {name: a, run: x}
  - {name: b, run: x, replicas: 1}
  - {name: c, run: x, maxMemory: 2Gi}
  - {name: d, run: x, matrix: {k: ["2", "3"]}, replicas: "${{ matrix.k }}"}`), plan.Cluster, nil).finish()
	var got []string
	for i, sr := range s.stepRuns {
		got = append(got, fmt.Sprint(sr.Spec.Steps, sr.Spec.Settings.Replicas, s.work(&s.stepRuns[i]).Steps[0].Replicas, " "+sr.Spec.Settings.MaxMemory))
	}
	testkit.Equal(t, []string{"[a] 0 0 ", "[b] 1 1 ", "[c] 0 0 2Gi", "[d] 2 2 ", "[d] 3 3 "}, got)
}
