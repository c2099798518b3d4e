package launch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// warnOfSchedule reports the mistakes that would otherwise show only later, when nobody watches.
func (l *Launch) warnOfSchedule(ctx context.Context, client *kube.Client, cron *v1alpha1.CronWorkflowSpec) {
	spec := &cron.WorkflowTemplate.Spec
	for _, finding := range client.CheckPodSources(ctx, spec, l.Plan) {
		if finding.Missing {
			l.report.Warnf("%s, so the schedule's pods cannot start; %s", finding.Fact, finding.Fix)
		}
	}
	look, _ := plan.LookFor(cron, plan.Cluster)
	if look == nil || spec.Store == nil {
		return
	}
	for _, url := range look.URLs {
		if strings.HasPrefix(plan.StoreOf(spec).URL+"/", strings.TrimSuffix(url, "/")+"/") {
			l.report.Warnf("changed watches %s, which holds the store, so each run will start another; watch only the data", location.Redact(url))
		}
	}
}

// ChangedParams lists the params to which a submit gave another value than the schedule had.
func ChangedParams(before, after *v1alpha1.CronWorkflow) (lines []string) {
	const mostText = 100
	was, now := before.Spec.WorkflowTemplate.Spec.Params, after.Spec.WorkflowTemplate.Spec.Params
	for _, name := range slices.Sorted(maps.Keys(now)) {
		if old, ok := was[name]; ok && old != now[name] {
			lines = append(lines, fmt.Sprintf("param %s, from %q to %q", name, clip.Head(old, mostText), clip.Head(now[name], mostText)))
		}
	}
	return lines
}
