package controllers

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// attemptWorkload runs a step with replicas or maxMemory as a ConfigMap and one Job for each attempt.
// The embedded workload has the latest attempt's Job and pods.
//
// Each attempt after the first is saved in the status before its Job is created, with jobUID empty. From then on,
// the rules for a segment's one Job apply to that Job. While the StepRun goes on, only earlier Jobs are ever deleted.
type attemptWorkload struct {
	jobWorkload
	// earlier are the pods of earlier attempts.
	earlier []corev1.Pod
	// ranks has each rank's pod in the latest attempt, or nil.
	ranks []*corev1.Pod
	// held says that the latest attempt's Job may not be created yet. hold says why, unless the last outcome does.
	held bool
	hold *wait
}

func (w *attemptWorkload) build(ctx context.Context, files map[string]string) (proceed bool, err error) {
	if sr := w.sr; sr.Status.JobUID == "" && sr.Spec.Stop == "" && !sr.Status.Phase.Final() && attemptNumber(sr) > 1 {
		if w.job, err = findJob(ctx, w.Client, sr); err != nil || w.job != nil {
			return err == nil, err
		}
		if w.held, err = w.mustWait(ctx); err != nil || w.held {
			return err == nil, err
		}
	}
	return w.jobWorkload.build(ctx, files)
}

func (w *attemptWorkload) observe(ctx context.Context) (*observation, error) {
	if err := w.findRanks(ctx, w.Client, client.MatchingFields{byStepRun: w.sr.Name}); err != nil || w.sr.Status.Phase.Final() {
		return &observation{}, err
	}
	if err := w.confirm(ctx); err != nil {
		return nil, err
	}
	if jobQueued(w.job) {
		w.deactivation, w.recheck = w.kueue.of(ctx, w.clients, w.job, w.now)
	}
	attempt := w.readRanks()
	ended := attempt.result != nil || latestAttempt(w.sr).Outcome != ""
	seen := w.describeJob()
	var err error
	switch {
	case w.job == nil:
		seen.wait = w.hold
	case ended:
		seen.replaceable = w.replaceable(ctx, attempt.preempted)
		seen.wait = w.explainEnd(seen.replaceable)
	default:
		if seen.wait, err = w.explainRanks(ctx); err == nil {
			err = w.considerGivingWay(ctx, seen, &attempt)
		}
	}
	// An attempt is listed from when its Job exists. One whose report is lost counts as gone.
	if !seen.completed && (w.job != nil || len(w.sr.Status.Attempts) > 0 && w.sr.Spec.Stop == "") {
		seen.attempts = []observedAttempt{attempt}
	}
	seen.failure, seen.recheck = cmp.Or(seen.failure, w.queueFailure()), w.recheck
	return seen, err
}

// confirm reads again without the cache when the attempt seems to end. The caches of Jobs and pods can each be behind,
// and a pod that is deleted means one thing if its Job is suspended or deleted too, and another if not.
func (w *attemptWorkload) confirm(ctx context.Context) (err error) {
	over := w.job == nil && w.sr.Status.JobUID != "" || w.job != nil && jobEnded(w.job)
	lacksReport := jobComplete(w.job) && w.ranks[0] == nil
	if !lacksReport && (latestAttempt(w.sr).Outcome != "" || w.leaderResult() != nil || !over && !w.losesPods()) {
		return nil
	}
	if err := w.findRanks(ctx, w.uncached, client.MatchingLabels{v1alpha1.StepRunLabel: w.sr.Name}); err != nil || w.job == nil || over {
		return err
	}
	w.job, err = findJob(ctx, w.uncached, w.sr)
	return err
}

// describeJob returns what the latest Job says of the workload.
func (w *attemptWorkload) describeJob() *observation {
	seen := &observation{
		refusal: w.refusal, resumed: resumeTime(w.job), suspended: jobSuspended(w.job), ended: w.job == nil || jobEnded(w.job),
		active: slices.ContainsFunc(w.pods, podActive) || slices.ContainsFunc(w.earlier, podActive), awaitsStart: w.awaitsRanks(),
	}
	seen.ending = seen.ended || jobCondition(w.job, batchv1.JobFailureTarget) != nil
	// If rank 0's pod is there, its report decides and the Job's success adds nothing.
	seen.completed = jobComplete(w.job) && w.ranks[0] == nil
	seen.unproven = seen.completed && w.sr.Spec.Settings.Entrypoint
	seen.reportLost = seen.completed && !seen.unproven
	if w.job != nil {
		seen.uid = string(w.job.UID)
	}
	// A Job that failed with a pod, or that we stopped, ends only its attempt.
	f := jobFailure(w.job)
	if f != nil && !w.held && (f.reason == v1alpha1.ReasonJobDeleted || f.reason == v1alpha1.ReasonTimeout && !wasStopped(w.job)) {
		seen.failure = f
	}
	return seen
}

func podActive(pod corev1.Pod) bool { return !podEnded(&pod) }

func wasStopped(job *batchv1.Job) bool { return ptr.Deref(job.Spec.ActiveDeadlineSeconds, 0) == 1 }

// findRanks sorts the StepRun's pods into those of earlier attempts, and those of the latest by rank.
func (w *attemptWorkload) findRanks(ctx context.Context, reader client.Reader, selector client.ListOption) error {
	var list corev1.PodList
	if err := reader.List(ctx, &list, client.InNamespace(w.sr.Namespace), selector); err != nil {
		return err
	}
	slices.SortFunc(list.Items, oldestFirst)
	uid, number := w.sr.Status.JobUID, attemptNumber(w.sr)
	if w.job != nil {
		uid = string(w.job.UID)
	}
	w.pods, w.earlier, w.ranks = nil, nil, make([]*corev1.Pod, podsPerAttempt(w.sr))
	for _, pod := range list.Items {
		if slices.Contains(ownerUID(&pod), uid) {
			w.pods = append(w.pods, pod)
		} else if n := numberOfJob(w.sr, jobOf(&pod)); n > 0 && n < number {
			w.earlier = append(w.earlier, pod)
		}
	}
	// A Job that is resumed makes its pods again. The attempt keeps those that it had.
	for i := range w.pods {
		if rank := w.rankOf(&w.pods[i]); rank >= 0 && cmp.Or(w.recordedPod(rank), w.pods[i].Name) == w.pods[i].Name {
			w.ranks[rank] = &w.pods[i]
		}
	}
	return nil
}

func jobOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOf(pod); owner != nil {
		return owner.Name
	}
	return ""
}

// rankOf returns a pod's rank, or -1.
func (w *attemptWorkload) rankOf(pod *corev1.Pod) int {
	if rank, err := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation]); err == nil && rank < len(w.ranks) {
		return rank
	}
	return -1
}

func (w *attemptWorkload) recordedPod(rank int) string {
	attempt := latestAttempt(w.sr)
	if rank < len(attempt.Ranks) {
		return attempt.Ranks[rank].Pod
	}
	if rank == 0 {
		return attempt.Pod
	}
	return ""
}

// losesPods reports whether a pod of the attempt is being deleted, or is gone.
func (w *attemptWorkload) losesPods() bool {
	for rank, pod := range w.ranks {
		if pod == nil && w.recordedPod(rank) != "" || pod != nil && pod.DeletionTimestamp != nil {
			return true
		}
	}
	return false
}

// lostToQueue reports whether the Job was suspended after it had made pods. It may have been resumed since.
func (w *attemptWorkload) lostToQueue() bool {
	return w.job != nil && w.losesPods() && (jobSuspended(w.job) || slices.ContainsFunc(w.pods, func(pod corev1.Pod) bool {
		rank := w.rankOf(&pod)
		return preempted(w.job, &pod) || rank >= 0 && (w.ranks[rank] == nil || w.ranks[rank].Name != pod.Name)
	}))
}

// readRanks reads the latest Job's pods as one attempt.
func (w *attemptWorkload) readRanks() observedAttempt {
	recorded := latestAttempt(w.sr)
	attempt := observedAttempt{name: jobName(w.sr), preempted: w.lostToQueue(), failed: jobSuspended(w.job)}
	own := &ownJob{memoryLimit: memoryLimit(w.sr), ranks: make([]v1alpha1.Rank, len(w.ranks))}
	own.ranks[0] = v1alpha1.Rank{Pod: recorded.Pod, Node: recorded.Node}
	copy(own.ranks, recorded.Ranks)
	attempt.startTime = recorded.StartTime
	for rank, pod := range w.ranks {
		if pod != nil {
			own.ranks[rank] = v1alpha1.Rank{Pod: pod.Name, Node: pod.Spec.NodeName}
			attempt.startTime = cmp.Or(attempt.startTime, startTime(pod))
			attempt.failed = attempt.failed || pod.Status.Phase == corev1.PodFailed
		}
	}
	attempt.own, attempt.node = own, own.ranks[0].Node
	if recorded.Outcome == "" {
		attempt.result = w.groupResult(attempt.preempted)
	}
	return attempt
}

// recheckAt asks to observe again at a time.
func (w *attemptWorkload) recheckAt(t time.Time) { w.recheck = earliest(w.recheck, t) }
