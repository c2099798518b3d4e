//go:build faults

package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// step is a step whose output the test can work out: its parents' files and values, then lines of its own.
type step struct {
	name, node string
	needs      []string
	// isolate gives it a pod of its own, on any node.
	isolate bool
	// sweep has two trials, and search five. The last wins.
	sweep, search bool
	// resumes counts epochs in its checkpoint.
	resumes bool
	// group has two ranks. Each passes on a file of its own, and one at a path that they share.
	group bool
	// hungry needs twice its memory limit.
	hungry bool
	// shipped downloads data that submit sends.
	shipped bool
	// cached is in a run that is started a second time once it has ended.
	cached bool
	// flaky fails once and has one retry, so a disruption that cost a retry would show. It needs a node.
	flaky bool
	// doomed always fails.
	doomed, finally bool
}

type shape struct {
	name  string
	steps []step
}

func (s shape) String() string { return s.name }

var afterA, afterB = []string{"a"}, []string{"b"}

var shapes = []shape{
	{"chain", []step{{name: "a", node: "node1"}, {name: "b", node: "node1", needs: afterA}, {name: "c", node: "node2", needs: afterB}}},
	{"diamond", []step{{name: "a"}, {name: "b", needs: afterA}, {name: "c", needs: afterA}, {name: "d", needs: []string{"b", "c"}}}},
	{"sweep", []step{{name: "a", sweep: true}, {name: "b", needs: afterA}}},
	{"search", []step{{name: "a", search: true}, {name: "b", needs: afterA}}},
	{"epochs", []step{{name: "a"}, {name: "b", needs: afterA, resumes: true}, {name: "c", needs: afterB}}},
	{"group", []step{{name: "a", group: true, resumes: true}, {name: "b", needs: afterA}}},
	{"hungry", []step{{name: "a", hungry: true}}},
	{"shipped", []step{{name: "a", shipped: true}, {name: "b", needs: afterA}}},
	{"cached", []step{{name: "a", cached: true}, {name: "b", needs: afterA, cached: true, isolate: true}}},
	{"flaky", []step{{name: "a", node: "node2", flaky: true}, {name: "b", node: "node1", needs: afterA}}},
	{"doomed", []step{{name: "a"}, {name: "b", needs: afterA, doomed: true}, {name: "c", needs: afterB, isolate: true}, {name: "z", finally: true}}},
}

// The trials of a search. The others succeed, but for fairTrial, which may be stopped as it ends.
const (
	crashingTrial = iota
	poorTrial
	fairTrial
	searchTrials = 5
)

const (
	epochs = 4
	// A hungry step starts with firstLimit, and succeeds with neededLimit. It may have more.
	firstLimit, neededLimit = "64Mi", "128Mi"
)

// run is one workflow, and what was done to it.
type run struct {
	shape
	handoff v1alpha1.Handoff
	notify  bool
	// lines decides the files' sizes, on both sides of that at which the store stops packing them.
	lines int
	// repeats is the run whose results this one should find in the cache.
	repeats *run
	// prefers is a node for its pods. Such a run starts with its holdFlag set.
	prefers string

	// name is set when it starts. tag is in each line of its files, and is its name unless it repeats another run.
	name, tag string
	// disruptions counts the faults that may have stopped one of its pods.
	disruptions int
	jobDeleted  bool
}

func planRuns(t *testing.T, random *rand.Rand) (runs []*run) {
	n := *workflows
	handoffs := deal(random, []v1alpha1.Handoff{v1alpha1.HandoffJobComplete, v1alpha1.HandoffEarly, v1alpha1.HandoffAhead}, n)
	notify, seen := deal(random, []bool{true, false, false, false, false}, n), map[string]bool{}
	for i, shape := range deal(random, choose(t, shapes, *onlyRuns), n) {
		r := &run{shape: shape, handoff: handoffs[i], notify: notify[i], lines: 1 + random.IntN(30000)}
		// Even the short suite has a pod that is held until its turn, one that is held in vain, and the notice of a failure.
		if !seen[r.shape.name] && (r.shape.name == "chain" || r.shape.name == "doomed") {
			r.handoff, r.notify = v1alpha1.HandoffAhead, true
		}
		runs, seen[r.shape.name] = append(runs, r), true
	}
	return runs
}

// extraRun is a run that a fault needs.
func extraRun(name string) *run {
	return &run{shape: shapes[slices.IndexFunc(shapes, func(s shape) bool { return s.name == name })], handoff: v1alpha1.HandoffEarly, lines: 100}
}

func (r *run) position(name string) int {
	return slices.IndexFunc(r.steps, func(s step) bool { return s.name == name })
}

func (r *run) step(name string) step { return r.steps[r.position(name)] }

func (r *run) last() step { return r.steps[len(r.steps)-1] }

// follows reports whether a step can start only once another has succeeded.
func (r *run) follows(later step, earlier string) bool {
	return slices.ContainsFunc(later.needs, func(parent string) bool { return parent == earlier || r.follows(r.step(parent), earlier) })
}

func (s step) trials() int {
	switch {
	case s.search:
		return searchTrials
	case s.sweep:
		return 2
	}
	return 1
}

func (s step) ranks() int { return 1 + count(s.group) }

func (s step) pods() int { return s.trials() * s.ranks() }

// failures is how many attempts of a trial fail in their script.
func (s step) failures(trial int) int {
	return count(s.flaky || s.doomed || s.search && trial == crashingTrial)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// podTemplate mounts the node's ledger, and shortens Kubernetes' five minutes of waiting for a dead node.
// Scripts learn their run from a file, since a variable would be part of the cache's key.
const podTemplate = `{"spec": {"template": {"spec": {
	"terminationGracePeriodSeconds": 8,
	"nodeSelector": {%s},
	"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100,
		"preference": {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [%q]}]}}]}},
	"tolerations": [{"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5}],
	"volumes": [{"name": "ledger", "hostPath": {"path": "/mnt/%s"}}, {"name": "about", "downwardAPI": {"items": [
		{"path": "run", "fieldRef": {"fieldPath": "metadata.labels['roiergasias.io/workflow']"}},
		{"path": "job", "fieldRef": {"fieldPath": "metadata.labels['batch.kubernetes.io/job-name']"}},
		{"path": "pod", "fieldRef": {"fieldPath": "metadata.name"}}]}}],
	"containers": [{"name": "main", "imagePullPolicy": "IfNotPresent",
		"volumeMounts": [{"name": "ledger", "mountPath": "/ledger"}, {"name": "about", "mountPath": "/about"}]}]}}}}`

func (r *run) workflow(namespace string) *v1alpha1.Workflow {
	selector, prefers := "", "any"
	if *faults > 0 {
		selector = fmt.Sprintf(`%q: "true"`, fitLabel)
	}
	if r.prefers != "" && !r.steps[0].group {
		prefers = r.prefers
	}
	wf := &v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: r.name}}
	wf.Spec = v1alpha1.WorkflowSpec{
		Handoff: r.handoff,
		Store:   &v1alpha1.Store{URL: storeURL(namespace), SecretName: secretName},
		Env:     map[string]string{"TAG": r.tag, "ROI_CHECKPOINT_INTERVAL": "1s"},
		PodSettings: v1alpha1.PodSettings{
			Image:       "localhost:5000/library/busybox:latest",
			JobTemplate: &runtime.RawExtension{Raw: fmt.Appendf(nil, podTemplate, selector, prefers, namespace)},
		},
	}
	if r.notify {
		wf.Spec.Notify = []v1alpha1.Receiver{{SecretName: hookName}}
	}
	for _, s := range r.steps {
		spec := r.spec(s)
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

func (r *run) spec(s step) v1alpha1.Step {
	spec := v1alpha1.Step{
		Name: s.name, Run: r.script(s), Outputs: []string{s.name}, Retries: int32(count(s.flaky)), Isolate: s.isolate, Cache: s.cached,
	}
	spec.Node = s.node
	switch {
	case s.sweep:
		spec.Matrix, spec.Best = map[string]v1alpha1.Axis{"trial": {"0", "1"}}, &v1alpha1.Best{Max: "score"}
	case s.search:
		// No draw is repeated, so each trial is drawn once, in an order that the seed decides.
		trials := v1alpha1.Range{Min: "0", Max: number(searchTrials - 1), Integer: true}
		spec.Sample = &v1alpha1.Sample{Count: number(searchTrials), Seed: number(r.lines), Ranges: map[string]v1alpha1.Range{"trial": trials}}
		spec.MaxFailures, spec.Best = 1, &v1alpha1.Best{Max: "score", StopAfter: new(int32(1))}
	case s.group:
		spec.Replicas, spec.Outputs = number(s.ranks()), append(spec.Outputs, "ranks")
	case s.hungry:
		spec.Resources, spec.MaxMemory = &v1alpha1.Resources{Limits: map[string]v1alpha1.Quantity{"memory": firstLimit}}, "512Mi"
	case s.shipped:
		spec.Download = []v1alpha1.Transfer{{URL: "file://data/rows", Path: "rows"}}
	}
	return spec
}

func number(n int) v1alpha1.Number { return v1alpha1.Number(fmt.Sprint(n)) }
