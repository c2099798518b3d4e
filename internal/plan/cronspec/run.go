package cronspec

import (
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// RunName names a run for its time, so that it is created only once.
func RunName(cron *v1alpha1.CronWorkflow, scheduled time.Time) string {
	return fmt.Sprintf("%s-%d", cron.Name, scheduled.Unix())
}

// NewRun returns a CronWorkflow's run for a time.
func NewRun(cron *v1alpha1.CronWorkflow, scheduled time.Time) *v1alpha1.Workflow {
	template := cron.Spec.WorkflowTemplate.DeepCopy()
	wf := &v1alpha1.Workflow{
		ObjectMeta: metav1.ObjectMeta{
			Name: RunName(cron, scheduled), Namespace: cron.Namespace,
			Labels:          map[string]string{v1alpha1.PipelineLabel: cron.Name},
			Annotations:     template.Metadata.Annotations,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(cron, v1alpha1.GroupVersion.WithKind("CronWorkflow"))},
		},
		Spec: template.Spec,
	}
	if queue, ok := cron.Labels[v1alpha1.QueueLabel]; ok {
		wf.Labels[v1alpha1.QueueLabel] = queue
	}
	maps.Copy(wf.Labels, template.Metadata.Labels)
	Detach(&wf.ObjectMeta)
	wf.Labels[v1alpha1.CronWorkflowLabel] = cron.Name
	metav1.SetMetaDataAnnotation(&wf.ObjectMeta, v1alpha1.ScheduledTimeAnnotation, scheduled.UTC().Format(time.RFC3339))
	return wf
}

// Detach removes, from the copy of a run's metadata, what tied that run to a CronWorkflow.
func Detach(meta *metav1.ObjectMeta) {
	delete(meta.Labels, v1alpha1.CronWorkflowLabel)
	delete(meta.Labels, v1alpha1.StartedByLabel)
	delete(meta.Labels, v1alpha1.RetryForLabel)
	delete(meta.Annotations, v1alpha1.KeepForAnnotation)
	delete(meta.Annotations, v1alpha1.ChangeAnnotation)
}

// TimeOf returns the CronWorkflow and the time that a run stands for, also as a retry. A triggered run stands for none.
func TimeOf(wf *v1alpha1.Workflow) (cron types.UID, scheduled time.Time, ok bool) {
	cron = types.UID(wf.Labels[v1alpha1.RetryForLabel])
	if owner := metav1.GetControllerOf(wf); owner != nil && owner.Kind == "CronWorkflow" {
		cron = owner.UID
	}
	scheduled, err := time.Parse(time.RFC3339, wf.Annotations[v1alpha1.ScheduledTimeAnnotation])
	return cron, scheduled.Truncate(time.Second), cron != "" && err == nil && wf.Labels[v1alpha1.StartedByLabel] != v1alpha1.StartedByTrigger
}

// Whole reports whether a run does all the work of its time. A retry with --until does not.
func Whole(wf *v1alpha1.Workflow) bool {
	return wf.Spec.Until == "" || wf.Labels[v1alpha1.RetryForLabel] == ""
}
