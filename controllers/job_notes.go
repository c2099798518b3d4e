package controllers

import (
	"context"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/operator/notes"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
)

// +kubebuilder:rbac:groups="",resources=pods/log,verbs=get

func newFollower(mgr ctrl.Manager) (*notes.Follower, error) {
	core, err := typedcorev1.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	return notes.NewFollower(func(ctx context.Context, pod client.ObjectKey, options *corev1.PodLogOptions) (io.ReadCloser, error) {
		return core.Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	}), nil
}

// followNotes adds to an observation how far the running pod is. By default only a pod that has steps left to start needs
// following: its own status tells when its last step ends. An early hand-off does not wait for that.
func (w *jobWorkload) followNotes(seen *observation) {
	key, pod, live := client.ObjectKeyFromObject(w.sr), w.activePod(), w.sr.Status.Live
	if w.takeFinalNote(seen) {
		return
	}
	steps, early := len(w.sr.Spec.Steps), w.sr.Spec.Settings.EarlyHandoff
	if pod == nil || mainState(pod).Running == nil || podspec.NoteKey(pod) == "" ||
		!early && (steps < 2 || live != nil && live.Pod == pod.Name && len(live.Steps) == steps) {
		w.notes.Forget(key)
		return
	}
	attempt := seen.attempt(pod.Name)
	progress := w.notes.Follow(key, notes.Pod{
		Name: pod.Name, Container: mainName(pod), Key: podspec.NoteKey(pod),
		Started: sinceTurn(w.sr, startTime(pod)).Time, Steps: steps, ToEnd: early,
	})
	if steps > 1 {
		attempt.progress, attempt.unheard = progress, progress == nil
	}
}

// takeFinalNote ends an attempt with the report in its runner's last note, whatever has become of its pod since.
func (w *jobWorkload) takeFinalNote(seen *observation) bool {
	pod, report := w.notes.Final(client.ObjectKeyFromObject(w.sr))
	if report == nil || slices.ContainsFunc(w.sr.Status.Attempts, func(a v1alpha1.Attempt) bool { return a.Pod == pod && a.Outcome != "" }) {
		return false
	}
	if seen.attempt(pod) == nil {
		seen.attempts = slices.Insert(seen.attempts, 0, observedAttempt{name: pod, node: w.sr.Status.Node})
	}
	seen.attempt(pod).result = &attemptResult{report: *report}
	return true
}

// exitDeadline returns until when the Job of a segment that a note has ended may take to complete by itself, or zero.
// A pod that is lost ends that wait, because the Job would replace it.
func (w *jobWorkload) exitDeadline() time.Time {
	status, pod := &w.sr.Status, w.activePod()
	if status.Phase != v1alpha1.Succeeded || pod == nil || pod.DeletionTimestamp != nil || status.CompletionTime == nil ||
		!slices.ContainsFunc(status.Attempts, func(a v1alpha1.Attempt) bool { return a.Pod == pod.Name && a.Outcome == v1alpha1.OutcomeSucceeded }) {
		return time.Time{}
	}
	return status.CompletionTime.Add(lostAfter)
}
