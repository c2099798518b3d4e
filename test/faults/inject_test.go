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
		{"cut-off-node", (*round).cutOff},
		{"evict-running-pod", func(r *round, f fault) string { return r.evict(r.pickPod(f, r.working(f))) }},
		{"evict-starting-pod", func(r *round, f fault) string { return r.evict(r.pickPod(f, starting)) }},
		{"delete-pod", (*round).deletePod},
		{"delete-jobs", (*round).deleteJobs},
		{"store-outage", func(r *round, f fault) string { return r.takeAway("store", f) }},
		{"api-outage", func(r *round, f fault) string { return r.takeAway("api", f) }},
	}
	deadNode = kind{"dead-node", (*round).killNode}
	longCut  = kind{"long-cut", (*round).cutOffForLong}
)

func (k kind) String() string { return k.name }

// fault holds all that is random about one fault, so that timing does not change later ones.
type fault struct {
	kind
	delay, length time.Duration
	pick          int
	// variant counts the earlier faults of its kind, from a random start.
	variant int
}

func planFaults(t *testing.T, random *rand.Rand) (planned []fault) {
	long := slices.Concat(slices.Repeat([]kind{deadNode}, *deadNodes), slices.Repeat([]kind{longCut}, *longCuts))
	long = long[:min(len(long), *faults)]
	dealt := deal(random, choose(t, kinds, *only), *faults-len(long))
	for _, k := range long {
		// Not near the end, so that other runs go on meanwhile.
		dealt = slices.Insert(dealt, random.IntN(len(dealt)*2/3+1), k)
	}
	start, count := random.IntN(6), map[string]int{}
	for _, k := range dealt {
		planned = append(planned, fault{
			kind: k, pick: random.IntN(1000), variant: start + count[k.name],
			delay: time.Duration(random.IntN(1500)) * time.Millisecond, length: time.Duration(4+min(random.IntN(12), random.IntN(12))) * time.Second,
		})
		count[k.name]++
	}
	return planned
}

// pods returns the pods of unfinished runs, and of notices, that have not ended and are not being deleted.
func (r *round) pods(wanted func(*corev1.Pod) bool) []corev1.Pod {
	var list corev1.PodList
	r.must(r.witness.List(r.ctx, &list, client.UnsafeDisableDeepCopy))
	var pods []corev1.Pod
	for i := range list.Items {
		pod := &list.Items[i]
		if !podEnded(pod) && pod.DeletionTimestamp == nil && !r.witness.ended(pod.Labels[v1alpha1.WorkflowLabel]) && wanted(pod) {
			pods = append(pods, *pod.DeepCopy())
		}
	}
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

// working finds the pods in which a script runs. For one fault in three, the script may also have just ended.
func (r *round) working(f fault) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		for _, e := range slices.Backward(r.entries()) {
			if e.pod == pod.Name {
				return e.event != ended || f.pick%3 == 0
			}
		}
		return false
	}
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
	wanted, how := r.working(f), "running"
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
	wanted := r.working(f)
	if f.variant%2 == 1 {
		wanted = starting
	}
	pod := r.pickPod(f, func(pod *corev1.Pod) bool { return pod.Labels[batchv1.JobNameLabel] != "" && wanted(pod) })
	if pod.Labels[v1alpha1.NoticeLabel] == "" {
		r.runOf(pod).jobDeleted = true
		r.flag(r.runOf(pod), enoughFlag, true, nodes...)
	}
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
	r.pickPod(f, r.working(f))
	how := []string{"pause", "refuse"}[f.variant%2]
	r.outage(how, service, f.length)
	return fmt.Sprintf("%s for %s", how, f.length)
}
