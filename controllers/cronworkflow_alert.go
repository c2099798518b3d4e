package controllers

import (
	"context"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
)

// sendAlert moves on the notices about a failed look, and saves them. It returns when to do so again.
func (r *CronWorkflowReconciler) sendAlert(ctx context.Context, cron *v1alpha1.CronWorkflow) (time.Time, error) {
	notices := noticesOf(cron)
	if len(notices) == 0 {
		return time.Time{}, nil
	}
	sender := &NoticeReconciler{clients: r.clients, runnerImage: r.runnerImage}
	return sender.send(ctx, cron, "CronWorkflow", notice.StandIn(cron), func(position int) (*notice.Body, error) {
		// A stale CronWorkflow could hide that the notice was sent.
		if current, err := isCurrent(ctx, r.uncached, cron); !current {
			return nil, err
		}
		return notice.ComposeAlert(cron, notices[position]), nil
	})
}
