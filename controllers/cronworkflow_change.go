package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// This file decides whether what a look found is a change, and remembers which data has had its run.

// +kubebuilder:rbac:groups=roiergasias.io,resources=cronworkflows,verbs=get

// change is the value of ChangeAnnotation.
type change struct {
	CronWorkflow  string      `json:"cronWorkflow"`
	UID           types.UID   `json:"uid"`
	ScheduledTime metav1.Time `json:"scheduledTime"`
	Digest        string      `json:"digest"`
}

// maxDigest is the room that the CRD has for one.
const maxDigest = 128

// changeOf returns the change that started a run. ok is false for any other run.
func changeOf(wf *v1alpha1.Workflow) (c change, ok bool) {
	err := json.Unmarshal([]byte(wf.Annotations[v1alpha1.ChangeAnnotation]), &c)
	return c, err == nil && len(c.Digest) <= maxDigest && !c.ScheduledTime.IsZero() && len(content.IsDNS1123Subdomain(c.CronWorkflow)) == 0
}

// newer returns the data of whichever look came later, so the order in which runs end does not matter.
func (c change) newer(than *v1alpha1.SeenData, run string) *v1alpha1.SeenData {
	if than != nil && !than.ScheduledTime.Before(&c.ScheduledTime) {
		return than
	}
	return &v1alpha1.SeenData{Digest: c.Digest, ScheduledTime: c.ScheduledTime, Run: run}
}

// recordChange tells a CronWorkflow that the run for a change has succeeded. It is called before the run's own
// status says so, because from then on the run may be deleted at any moment.
func (c clients) recordChange(ctx context.Context, wf *v1alpha1.Workflow) error {
	started, ok := changeOf(wf)
	if !ok || wf.Status.Phase != v1alpha1.Succeeded || !cronspec.Whole(wf) {
		return nil
	}
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		cron := &v1alpha1.CronWorkflow{}
		if err := c.uncached.Get(ctx, client.ObjectKey{Namespace: wf.Namespace, Name: started.CronWorkflow}, cron); err != nil {
			return err
		}
		if cron.UID != started.UID || len(cron.Spec.Changed) == 0 || cron.Status.Changed == nil {
			return nil
		}
		before := cron.DeepCopy()
		cron.Status.Changed.Succeeded = started.newer(cron.Status.Changed.Succeeded, wf.Name)
		if *cron.Status.Changed.Succeeded == ptr.Deref(before.Status.Changed.Succeeded, v1alpha1.SeenData{}) {
			return nil
		}
		return c.Status().Patch(ctx, cron, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}))
}

// actOn ends a look that has an answer, and starts a run if that is a change.
func (r *CronWorkflowReconciler) actOn(ctx context.Context, cron *v1alpha1.CronWorkflow, urls []string, listing protocol.Listing) error {
	if listing.Objects == 0 {
		r.endLook(cron, v1alpha1.LookEmpty, "nothing at "+nameURLs(urls, listing.Empty))
		return nil
	}
	// The runs are read first. One that has succeeded by then is in the CronWorkflow, even if it is gone.
	own, retries, err := r.runsOfChanges(ctx, cron)
	if err != nil {
		return err
	}
	if current, err := isCurrent(ctx, r.uncached, cron); !current {
		return err
	}
	status, active := cron.Status.Changed, updateHistory(cron, own).active
	latest := status.Succeeded
	for _, wf := range slices.Concat(active, retries) {
		if c, ok := changeOf(wf); ok && c.UID == cron.UID {
			latest = c.newer(latest, wf.Name)
		}
	}
	found := units.Count(listing.Objects, "object")
	if len(listing.Empty) > 0 {
		found += ", and nothing at " + nameURLs(urls, listing.Empty)
	}
	switch {
	case latest != nil && latest.ScheduledTime.Equal(&status.Looking.ScheduledTime): // The operator was killed after it started this run.
		r.endLook(cron, v1alpha1.LookChanged, fmt.Sprintf("a change started %s (%s)", latest.Run, found))
	case latest != nil && latest.Digest == listing.Digest:
		r.endLook(cron, v1alpha1.LookUnchanged, fmt.Sprintf("no change since %s (%s)", latest.Run, found))
	case cron.Spec.ConcurrencyPolicy == v1alpha1.ForbidConcurrent && len(active) > 0:
		status.Looking.Ended = true // A run began during the look. The time stays due, and gets a new look after that run.
	default:
		return r.startChange(ctx, cron, listing.Digest, found, active)
	}
	return nil
}

// runsOfChanges reads, without the cache, a CronWorkflow's own runs and the active retries of those.
func (r *CronWorkflowReconciler) runsOfChanges(ctx context.Context, cron *v1alpha1.CronWorkflow) ([]v1alpha1.Workflow, []*v1alpha1.Workflow, error) {
	var own, retries v1alpha1.WorkflowList
	err := errors.Join(
		r.uncached.List(ctx, &own, client.InNamespace(cron.Namespace), client.MatchingLabels{v1alpha1.CronWorkflowLabel: cron.Name}),
		r.uncached.List(ctx, &retries, client.InNamespace(cron.Namespace), client.MatchingLabels{v1alpha1.RetryForLabel: string(cron.UID)}))
	var active []*v1alpha1.Workflow
	for i := range retries.Items {
		if wf := &retries.Items[i]; !wf.Status.Phase.Final() && wf.DeletionTimestamp == nil && cronspec.Whole(wf) {
			active = append(active, wf)
		}
	}
	return own.Items, active, err
}

func (r *CronWorkflowReconciler) startChange(ctx context.Context, cron *v1alpha1.CronWorkflow, digest, found string, active []*v1alpha1.Workflow) error {
	scheduled := cron.Status.Changed.Looking.ScheduledTime
	wf := cronspec.NewRun(cron, scheduled.Time)
	value, err := json.Marshal(change{CronWorkflow: cron.Name, UID: cron.UID, ScheduledTime: scheduled, Digest: digest})
	if err != nil {
		return err
	}
	wf.Annotations[v1alpha1.ChangeAnnotation] = string(value)
	t := cronAction{start: scheduled.Time}
	if cron.Spec.ConcurrencyPolicy == v1alpha1.ReplaceConcurrent {
		t.replace = active
	}
	if err := r.startRun(ctx, cron, t, wf); err != nil {
		return err
	}
	r.endLook(cron, v1alpha1.LookChanged, fmt.Sprintf("a change started %s (%s)", wf.Name, found))
	return nil
}

func nameURLs(urls []string, indexes []int) string {
	var names []string
	for i, url := range urls {
		if slices.Contains(indexes, i) {
			names = append(names, clip.Head(location.Redact(url), 200))
		}
	}
	return clip.List(names, 3)
}
