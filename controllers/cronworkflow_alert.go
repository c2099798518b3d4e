package controllers

import (
	"context"
	"errors"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
)

// sendAlert moves on the notices about a failed look, and saves them. It returns when to do so again.
func (r *CronWorkflowReconciler) sendAlert(ctx context.Context, cron *v1alpha1.CronWorkflow) (time.Time, error) {
	if cron.Status.Changed == nil || cron.Status.Changed.Alert == nil {
		return time.Time{}, nil
	}
	before, sender := cron.DeepCopy(), &NoticeReconciler{clients: r.clients, runnerImage: r.runnerImage}
	notices := cron.Status.Changed.Alert.Notices
	requeue, spent, err := sender.deliverAll(ctx, notice.StandIn(cron), notices, func(position int) (*notice.Body, error) {
		// A stale CronWorkflow could hide that the notice was sent.
		if current, err := isCurrent(ctx, r.uncached, cron); !current {
			return nil, err
		}
		return notice.ComposeAlert(cron, notices[position]), nil
	})
	err = errors.Join(err, r.ownSpent(ctx, spent, ownedBy(cron, "CronWorkflow")))
	saved, saveErr := r.saveStatus(ctx, before, cron)
	errs := []error{err, saveErr}
	if saved {
		r.announceNotices(cron, before.Status.Changed.Alert.Notices, notices)
		for _, job := range spent {
			errs = append(errs, r.remove(ctx, job))
		}
	}
	return requeue, errors.Join(errs...)
}
