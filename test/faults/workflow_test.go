//go:build faults

package faults

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// step is a step whose output the test can work out: its parents' files and values, then lines of its own.
type step struct {
	name, node string
	needs      []string
	// sweep has two combinations, of which the second wins.
	sweep bool
	// resumes counts epochs in its checkpoint.
	resumes bool
	// flaky fails once and has one retry, so a disruption that cost a retry would show. It needs a node.
	flaky bool
	// doomed always fails.
	doomed, finally bool
}

type shape struct {
	name  string
	steps []step
}

var shapes = []shape{
	{"chain", []step{
		{name: "a", node: "node1"}, {name: "b", node: "node1", needs: []string{"a"}}, {name: "c", node: "node2", needs: []string{"b"}},
	}},
	{"diamond", []step{
		{name: "a"}, {name: "b", needs: []string{"a"}}, {name: "c", needs: []string{"a"}}, {name: "d", needs: []string{"b", "c"}},
	}},
	{"sweep", []step{{name: "a", sweep: true}, {name: "b", needs: []string{"a"}}}},
	{"epochs", []step{{name: "a"}, {name: "b", needs: []string{"a"}, resumes: true}, {name: "c", needs: []string{"b"}}}},
	{"flaky", []step{{name: "a", node: "node2", flaky: true}, {name: "b", node: "node1", needs: []string{"a"}}}},
	{"doomed", []step{{name: "a"}, {name: "b", needs: []string{"a"}, doomed: true}, {name: "z", finally: true}}},
}

const epochs = 5

// run is one workflow, and what was done to it.
type run struct {
	shape
	handoff v1alpha1.Handoff
	// lines decides the files' sizes, on both sides of that at which the store stops packing them.
	lines int

	// name is set when it starts.
	name string
	// disruptions counts the faults that may have stopped one of its pods.
	disruptions int
	jobDeleted  bool
}

func planRuns(random *rand.Rand, n int) (runs []*run) {
	handoffs := deal(random, []v1alpha1.Handoff{v1alpha1.HandoffJobComplete, v1alpha1.HandoffEarly}, n)
	for i, shape := range deal(random, shapes, n) {
		runs = append(runs, &run{shape: shape, handoff: handoffs[i], lines: 1 + random.IntN(10000)})
	}
	return runs
}

func (r *run) step(name string) step {
	return r.steps[slices.IndexFunc(r.steps, func(s step) bool { return s.name == name })]
}

func (r *run) last() step { return r.steps[len(r.steps)-1] }

// follows reports whether a step can start only once another has succeeded.
func (r *run) follows(later step, earlier string) bool {
	return slices.ContainsFunc(later.needs, func(parent string) bool { return parent == earlier || r.follows(r.step(parent), earlier) })
}

func (s step) combinations() int {
	if s.sweep {
		return 2
	}
	return 1
}

func (s step) retries() int {
	if s.flaky {
		return 1
	}
	return 0
}

// podTemplate mounts the node's ledger, and shortens Kubernetes' five minutes of waiting for a dead node.
const podTemplate = `{"spec": {"template": {"spec": {
	"terminationGracePeriodSeconds": 8,
	"nodeSelector": {%q: "true"},
	"tolerations": [{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5}],
	"volumes": [{"name": "ledger", "hostPath": {"path": "/mnt/%s", "type": "DirectoryOrCreate"}}],
	"containers": [{"name": "main", "volumeMounts": [{"name": "ledger", "mountPath": "/ledger"}]}]}}}}`

func (r *run) workflow(namespace string) *v1alpha1.Workflow {
	wf := &v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: r.name}}
	wf.Spec = v1alpha1.WorkflowSpec{
		Handoff: r.handoff,
		Store:   &v1alpha1.Store{URL: storeURL(namespace), SecretName: secretName},
		Env:     map[string]string{"RUN": r.name, "ROI_CHECKPOINT_INTERVAL": "1s"},
		PodSettings: v1alpha1.PodSettings{
			Image:       "localhost:5000/library/busybox:latest",
			JobTemplate: &runtime.RawExtension{Raw: fmt.Appendf(nil, podTemplate, fitLabel, namespace)},
		},
	}
	for _, s := range r.steps {
		spec := v1alpha1.Step{Name: s.name, Run: r.script(s), Outputs: []string{s.name}, Retries: int32(s.retries())}
		spec.Node = s.node
		if s.sweep {
			spec.Matrix, spec.Best = map[string]v1alpha1.Axis{"index": {"0", "1"}}, &v1alpha1.Best{Max: "lines"}
		}
		if s.name == r.last().name {
			spec.Upload = []v1alpha1.Transfer{{Path: s.name, URL: bucketURL(namespace) + "/out/" + r.name}}
		}
		if s.finally {
			wf.Spec.Finally = append(wf.Spec.Finally, spec)
		} else {
			spec.Needs = append([]string{}, s.needs...)
			wf.Spec.Steps = append(wf.Spec.Steps, spec)
		}
	}
	return wf
}

// script pauses in the middle of its file, so that a result taken from an interrupted script would show.
func (r *run) script(s step) string {
	index := "0"
	if s.sweep {
		index = "${{ matrix.index }}"
	}
	lines := []string{
		fmt.Sprintf("step=%s index=%s", s.name, index),
		fmt.Sprintf("lines=$((%d + index))", r.lines),
		`read -r uptime _ < /proc/uptime`,
		`echo "$RUN $step $index $(hostname) $uptime" >> /ledger/` + ledgerFile,
	}
	if s.flaky {
		lines = append(lines, `if mkdir "/ledger/$RUN.failed" 2> /dev/null; then exit 3; fi`)
	}
	for _, parent := range s.needs {
		lines = append(lines, fmt.Sprintf(`{ cat %[1]s; echo "${{ steps.%[1]s.sha }}"; } >> $step`, parent))
	}
	lines = append(lines, `seq $lines | sed "s/^/$RUN $step /" >> $step`, `trap 'exit 0' TERM`, `sleep 2 & wait`)
	if s.resumes {
		lines = append(lines, `state=$ROI_CHECKPOINT/epochs`, `touch "$state"`,
			`for epoch in $(seq $(($(wc -l < "$state") + 1)) `+strconv.Itoa(epochs)+`); do`,
			`  sleep 1 & wait; { cat "$state"; echo "epoch $epoch"; } > "$state.tmp"; mv "$state.tmp" "$state"`,
			`done`, `cat "$state" >> $step`)
	}
	if s.doomed {
		lines = append(lines, `echo "as planned"; exit 3`)
	}
	return strings.Join(append(lines, `echo end >> $step`,
		`printf 'sha=%s\nlines=%s\n' "$(sha256sum < $step | cut -c 1-64)" $lines >> "$ROI_VALUES"`), "\n")
}

// output returns the bytes that a step must pass on.
func (r *run) output(s step) []byte {
	var out []byte
	for _, parent := range s.needs {
		file := r.output(r.step(parent))
		out = fmt.Appendf(out, "%s%s\n", file, sha(file))
	}
	for line := range r.lines + s.combinations() - 1 {
		out = fmt.Appendf(out, "%s %s %d\n", r.name, s.name, line+1)
	}
	for epoch := 1; s.resumes && epoch <= epochs; epoch++ {
		out = fmt.Appendf(out, "epoch %d\n", epoch)
	}
	return append(out, "end\n"...)
}

func sha(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
