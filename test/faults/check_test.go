//go:build faults

package faults

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gocloud.dev/blob"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
)

// trial is the evidence on one run.
type trial struct {
	*round
	*run
	wf         v1alpha1.Workflow
	executions []execution
	// commits holds when the store took each result, by its key.
	commits    map[string]time.Time
	complaints []string
}

func (t *trial) complain(format string, args ...any) {
	t.complaints = append(t.complaints, fmt.Sprintf(format, args...))
}

func (r *round) check() {
	executions, commits := r.executions(), r.objects("store/v1/results/")
	r.witness.mu.Lock()
	defer r.witness.mu.Unlock()
	for name, states := range r.witness.endings {
		if len(states) > 1 {
			r.Errorf("%s did not keep its final phase: %q", name, states)
		}
	}
	for _, run := range r.started {
		t := &trial{round: r, run: run, commits: commits}
		r.must(r.api.Get(r.ctx, r.key(run.name), &t.wf))
		t.executions = slices.DeleteFunc(slices.Clone(executions), func(e execution) bool { return e.run != run.name })
		t.checkOutcome()
		t.checkBytes()
		t.checkJobs()
		for _, s := range run.steps {
			for index := range s.combinations() {
				t.checkExecutions(s, index)
			}
		}
		if len(t.complaints) > 0 {
			r.Errorf("%s (%s):\n- %s\n%s", run.name, run.handoff, strings.Join(t.complaints, "\n- "), t.describe())
		}
		r.total["runs"]++
		r.total["runs: hand-off "+string(run.handoff)]++
		r.total[strings.TrimSpace(fmt.Sprint("runs: ", t.wf.Status.Phase, " ", t.wf.Status.Reason))]++
	}
	r.total["executions"] += len(executions)
	r.total["pods"] += len(r.witness.born)
}

// checkOutcome allows two failures: that of a script which must fail, and that of a deleted Job.
func (t *trial) checkOutcome() {
	status := t.wf.Status
	got := fmt.Sprintf("%s/%s: %s", status.Phase, status.Reason, status.Message)
	want := "Succeeded/: "
	if slices.ContainsFunc(t.steps, func(s step) bool { return s.doomed }) {
		want = "Failed/StepFailed: step b failed: exited with code 3 (last line: as planned)"
	}
	deleted := t.jobDeleted && strings.HasPrefix(got, "Failed/JobDeleted: step ") && strings.Contains(got, "its Job was deleted")
	if got != want && !deleted {
		t.complain("it is %q, not %q", got, want)
	}
	for _, summary := range status.Steps {
		if t.step(summary.Name).finally && summary.Phase != v1alpha1.Succeeded && summary.Reason != v1alpha1.ReasonJobDeleted {
			t.complain("its finally step is %s", summary.Phase)
		}
	}
}

func (t *trial) checkBytes() {
	for _, summary := range t.wf.Status.Steps {
		if summary.Phase != v1alpha1.Succeeded {
			continue
		}
		want := t.output(t.step(summary.Name))
		// The values of a pod that vanished with its report are in the store, where the next step reads them.
		if got := summary.Values["sha"]; got != sha(want) && (got != "" || !summary.ValuesOmitted) {
			t.complain("step %s wrote a file with the digest %q, not %s", summary.Name, got, sha(want))
		}
	}
	// An upload is right if it is there at all.
	got, err := t.bucket.ReadAll(t.ctx, "out/"+t.name)
	steps, want := t.wf.Status.Steps, t.output(t.last())
	due := len(steps) > 0 && steps[len(steps)-1].Phase == v1alpha1.Succeeded
	if (due || !bucket.IsNotFound(err)) && !bytes.Equal(got, want) {
		t.complain("it uploaded %d bytes with the digest %s, not %d with %s (%v)", len(got), sha(got), len(want), sha(want), err)
	}
}

func (t *trial) checkJobs() {
	if t.wf.Status.Plan == nil {
		return
	}
	segments := t.wf.Status.Plan.Segments
	for i, s := range t.steps {
		want, got := s.combinations(), len(t.witness.jobs[t.name+"/"+s.name])
		if slices.Index(segments, segments[i]) < i {
			want = 0 // It shares an earlier step's Job.
		}
		if got > want || got < want && t.wf.Status.Steps[i].Phase == v1alpha1.Succeeded {
			t.complain("step %s had %d Jobs, not %d", s.name, got, want)
		}
		t.total["Jobs"] += got
	}
}

// checkExecutions holds a step's starts against two signs that it was committed: the start of a step that
// needs it, and the time at which the store took its result.
func (t *trial) checkExecutions(s step, index int) {
	key := fmt.Sprintf("store/v1/results/%s/%s.json", t.wf.UID, s.name)
	if s.sweep {
		key = fmt.Sprintf("store/v1/results/%s/%s@%d.json", t.wf.UID, s.name, index)
	}
	committed, isCommitted := t.commits[key]
	starts, successor := 0, ""
	for _, e := range t.executions {
		if t.follows(t.step(e.step), s.name) {
			successor = e.step
		}
		if e.step != s.name || e.index != index {
			continue
		}
		starts++
		if successor != "" {
			t.complain("step %s ran again in %s, after step %s had started", s.name, e.pod, successor)
		} else if born := t.witness.born[e.pod]; isCommitted && born.After(committed) {
			t.complain("step %s was committed at %s, but ran again in %s of %s", s.name, committed, e.pod, born)
		}
	}
	if most := 1 + s.retries() + t.disruptions; starts > most {
		t.complain("step %s ran %d times, with cause for %d", s.name, starts, most)
	}
	succeeded := slices.ContainsFunc(t.wf.Status.Steps, func(got v1alpha1.StepSummary) bool {
		return got.Name == s.name && got.Phase == v1alpha1.Succeeded
	})
	if succeeded && (starts == 0 || !isCommitted) {
		t.complain("step %s succeeded, with %d executions; in the store: %t", s.name, starts, isCommitted)
	}
	t.total["executions: repeated after a disruption"] += max(0, starts-1-s.retries())
}

// describe shows what is needed to find the cause of a complaint, as the namespace will be gone.
func (t *trial) describe() string {
	var stepRuns v1alpha1.StepRunList
	var pods corev1.PodList
	statuses := map[string]any{}
	for _, list := range []client.ObjectList{&stepRuns, &pods} {
		t.must(t.api.List(t.ctx, list, client.InNamespace(t.namespace), client.MatchingLabels{v1alpha1.WorkflowLabel: t.name}))
	}
	for _, sr := range stepRuns.Items {
		statuses[sr.Name] = map[string]any{"state": sr.Status.State, "attempts": sr.Status.Attempts}
	}
	for _, pod := range pods.Items {
		states := map[string]any{"pod": fmt.Sprint(pod.Status.Phase, " ", pod.Status.Reason, " ", pod.Status.Message)}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			states[container.Name] = container.State
		}
		if pod.Status.Phase != corev1.PodSucceeded {
			statuses[pod.Name] = states
		}
	}
	text, err := yaml.Marshal(statuses)
	t.must(err)
	return fmt.Sprintf("executions: %v\n%s", t.executions, text)
}

// checkDeletion deletes the runs, and then neither the namespace nor, after gc, the store may hold anything of them.
func (r *round) checkDeletion() {
	r.must(r.api.DeleteAllOf(r.ctx, &v1alpha1.Workflow{}, client.InNamespace(r.namespace)))
	ours := v1alpha1.GroupVersion.String()
	var left []string
	gone := r.holdsInTime(func() bool {
		r.sleep(time.Second)
		left = slices.Concat(r.names(ours, "Workflow"), r.names(ours, "StepRun"), r.names("batch/v1", "Job"), r.names("v1", "Pod"), r.names("v1", "ConfigMap"))
		return slices.Equal(left, []string{"ConfigMap/kube-root-ca.crt"})
	})
	if !gone {
		r.Errorf("deleting the runs left %q", left)
	}
	_, err := r.run("bin/roiergasias", "gc", "--namespace", r.namespace, "--store", storeURL(r.namespace), "--older-than", "0")
	r.must(err)
	if left := r.objects("store/v1/"); len(left) > 0 {
		r.Errorf("gc left %q", slices.Sorted(maps.Keys(left)))
	}
}

func (r *round) names(apiVersion, kind string) (names []string) {
	list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}}
	r.must(r.api.List(r.ctx, &list, client.InNamespace(r.namespace)))
	for _, item := range list.Items {
		names = append(names, kind+"/"+item.Name)
	}
	return names
}

// objects returns when each object under a prefix of the round's bucket was written.
func (r *round) objects(prefix string) map[string]time.Time {
	times := map[string]time.Time{}
	objects, listErr := r.bucket.List(&blob.ListOptions{Prefix: prefix}).All(r.ctx)
	for object := range objects {
		times[object.Key] = object.ModTime
	}
	r.must(listErr())
	return times
}
