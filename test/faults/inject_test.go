//go:build faults

package faults

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// kind is a kind of fault. inject returns what it struck.
type kind struct {
	name   string
	inject func(*round, fault) string
}

var (
	kinds = []kind{
		{"kill-operator", (*round).killOperator},
		{"change-leader", (*round).changeLeader},
		{"reboot-node", func(r *round, f fault) string { return r.reboot(f, true) }},
		{"reboot-unfit-node", func(r *round, f fault) string { return r.reboot(f, false) }},
		{"evict-running-pod", func(r *round, f fault) string { return r.evict(r.pickPod(f, r.working)) }},
		{"evict-starting-pod", func(r *round, f fault) string { return r.evict(r.pickPod(f, starting)) }},
		{"delete-pod", (*round).deletePod},
		{"delete-jobs", (*round).deleteJobs},
		{"store-outage", func(r *round, f fault) string { return r.takeAway("store", f) }},
		{"api-outage", func(r *round, f fault) string { return r.takeAway("api", f) }},
	}
	deadNode = kind{"dead-node", (*round).killNode}
)

// fault holds all that is random about one fault, so that timing does not change later ones.
type fault struct {
	kind
	delay, length time.Duration
	pick          int
	// variant counts the earlier faults of its kind, from a random start.
	variant int
}

func planFaults(t *testing.T, random *rand.Rand) (planned []fault) {
	chosen := kinds
	if *only != "" {
		chosen = nil
		for name := range strings.SplitSeq(*only, ",") {
			i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name })
			if i < 0 {
				t.Fatalf("-only: no kind of fault is called %q", name)
			}
			chosen = append(chosen, kinds[i])
		}
	}
	dealt := deal(random, chosen, max(0, *faults-*deadNodes))
	for range *deadNodes {
		dealt = slices.Insert(dealt, random.IntN(len(dealt)+1), deadNode)
	}
	start, count := random.IntN(6), map[string]int{}
	for _, k := range dealt {
		planned = append(planned, fault{
			kind: k, pick: random.IntN(1000), variant: start + count[k.name],
			delay: time.Duration(random.IntN(1500)) * time.Millisecond, length: time.Duration(4+random.IntN(12)) * time.Second,
		})
		count[k.name]++
	}
	return planned
}

// pods returns the pods of unfinished runs that have not ended and are not being deleted.
func (r *round) pods(wanted func(*corev1.Pod) bool) []corev1.Pod {
	var list corev1.PodList
	r.must(r.witness.List(r.ctx, &list))
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return podEnded(&pod) || pod.DeletionTimestamp != nil || r.witness.ended(r.runOf(&pod).name) || !wanted(&pod)
	})
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods
}

func (r *round) pickPod(f fault, wanted func(*corev1.Pod) bool) *corev1.Pod {
	return new(victim(r, f, func() []corev1.Pod { return r.pods(wanted) }))
}

func podEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func anyPod(*corev1.Pod) bool { return true }

func starting(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodPending && time.Since(pod.CreationTimestamp.Time) < 2*time.Second
}

// working reports whether a script has started in a pod.
func (r *round) working(pod *corev1.Pod) bool {
	return slices.ContainsFunc(r.executions(), func(e execution) bool { return e.pod == pod.Name })
}

func (r *round) awaitLeader() (leader *corev1.Pod) {
	r.await("a replica leads", func() bool { leader = r.leader(); return leader != nil })
	return leader
}

func (r *round) killOperator(f fault) string {
	r.pickPod(f, anyPod)
	var leader *corev1.Pod
	r.await("the leader is killed", func() bool { // It may just have ended by itself, after an outage.
		leader = r.awaitLeader()
		_, id, _ := strings.Cut(leader.Status.ContainerStatuses[0].ContainerID, "://")
		_, err := r.run("hack/testcluster", "kill-container", leader.Spec.NodeName, id)
		return err == nil
	})
	// A new pod takes its place, as the kubelet would restart this one ever more slowly.
	r.must(client.IgnoreNotFound(r.api.Delete(r.ctx, leader)))
	return leader.Name
}

func (r *round) changeLeader(f fault) string {
	r.pickPod(f, anyPod)
	old := r.awaitLeader()
	r.must(r.api.Delete(r.ctx, old))
	return old.Name + " to " + r.awaitLeader().Name
}

func (r *round) evict(pod *corev1.Pod) string {
	r.runOf(pod).disruptions++
	r.must(client.IgnoreNotFound(r.api.SubResource("eviction").Create(r.ctx, pod, &policyv1.Eviction{})))
	return pod.Name
}

// deletePod differs from an eviction in that Kubernetes does not mark the pod as disrupted.
func (r *round) deletePod(f fault) string {
	wanted, how := r.working, "running"
	var options []client.DeleteOption
	switch f.variant % 3 {
	case 1:
		wanted, how = starting, "starting"
	case 2:
		options, how = append(options, client.GracePeriodSeconds(0)), "running, by force"
	}
	pod := r.pickPod(f, wanted)
	r.runOf(pod).disruptions++
	r.must(client.IgnoreNotFound(r.api.Delete(r.ctx, pod, options...)))
	return fmt.Sprintf("%s (%s)", pod.Name, how)
}

// deleteJobs deletes one Job that is under way, which may fail its run, and all whose outcome is recorded, which may not.
func (r *round) deleteJobs(f fault) string {
	wanted := r.working
	if f.variant%2 == 1 {
		wanted = starting
	}
	pod := r.pickPod(f, wanted)
	r.runOf(pod).jobDeleted = true
	names := []string{pod.Labels[batchv1.JobNameLabel]}
	var jobs batchv1.JobList
	r.must(r.witness.List(r.ctx, &jobs))
	for _, job := range jobs.Items {
		if r.witness.ended(job.Labels[v1alpha1.StepRunLabel]) {
			names = append(names, job.Name)
		}
	}
	for _, name := range names {
		job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: name}}
		r.must(client.IgnoreNotFound(r.api.Delete(r.ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground))))
	}
	return fmt.Sprintf("%s, and %d finished ones", names[0], len(names)-1)
}

func (r *round) takeAway(service string, f fault) string {
	r.pickPod(f, r.working)
	how := []string{"pause", "refuse"}[f.variant%2]
	r.outage(how, service, f.length)
	return fmt.Sprintf("%s for %s", how, f.length)
}

func (r *round) disruptAll() {
	for _, run := range r.active() {
		run.disruptions++
	}
}

// reboot cuts a node's power for a moment. One that is unfit rejects its pods when it boots, as a GPU node
// does whose device plugin is not up yet.
func (r *round) reboot(f fault, fit bool) string {
	node := r.pickPod(f, r.working).Spec.NodeName
	r.disruptAll()
	r.withoutNode(node, func() {
		r.setFit(node, fit)
		r.sleep(f.length / 3)
	})
	if !fit {
		defer r.mending().setFit(node, true)
		r.await(node+" has rejected its pods", func() bool {
			return len(r.pods(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })) == 0
		})
	}
	return node
}

// killNode leaves a node off until a segment that was running there has gone on elsewhere.
func (r *round) killNode(f fault) string {
	r.await("both replicas are ready", func() bool { return len(r.operators()) == 2 })
	operators := r.operators()
	pod := r.pickPod(f, func(pod *corev1.Pod) bool {
		survivor := slices.ContainsFunc(operators, func(p corev1.Pod) bool { return p.Spec.NodeName != pod.Spec.NodeName })
		// This shape may run on either node, and is far from its end until its last step starts.
		run := r.runOf(pod)
		nearEnd := slices.ContainsFunc(r.executions(), func(e execution) bool { return e.run == run.name && e.step == run.last().name })
		// Only a pod that was ready shows that its node has gone silent.
		ready := len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready
		return survivor && run.shape.name == "epochs" && ready && !nearEnd
	})
	r.disruptAll()
	var sr v1alpha1.StepRun
	cut, moved := time.Now(), time.Duration(0)
	r.withoutNode(pod.Spec.NodeName, func() {
		r.await(pod.Name+" goes on elsewhere", func() bool {
			r.must(r.witness.Get(r.ctx, r.key(pod.Labels[v1alpha1.StepRunLabel]), &sr))
			return sr.Status.Phase.Final()
		})
		moved = time.Since(cut)
	})
	if sr.Status.Node == pod.Spec.NodeName || !r.witness.gave(sr.Name, v1alpha1.ReasonNodeLost) {
		r.Errorf("%s did not say that its node was lost and then move: %+v", sr.Name, sr.Status)
	}
	return fmt.Sprintf("%s; %s ended on %s after %s", pod.Spec.NodeName, sr.Name, sr.Status.Node, moved.Round(time.Second))
}
