package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// DebugLabel holds the run's name on the Job and the pod of a debug session.
const DebugLabel = "roiergasias.io/debug"

const (
	// A debug Job's deadline is a lease: the CLI keeps moving it to debugLease from now. So Kubernetes ends the Job
	// of a CLI that is gone, even if its pod never started or has a sidecar.
	debugLease   = time.Minute
	debugRenewal = 10 * time.Second
	// debugTTLSeconds leaves time to read why a pod ended, before it is deleted with its Job.
	debugTTLSeconds = 3
)

// stepJob returns the Job that ran a step. It has all that the operator added to the step's settings.
func (c *Client) stepJob(ctx context.Context, run *runs.Run, step runs.Step) (*batchv1.Job, error) {
	stepRun, job := run.StepRun(step), &batchv1.Job{}
	if stepRun != nil && stepRun.Spec.Hit != "" {
		return nil, runs.Errorf(runs.ErrBadRequest, "step %s was a cache hit that needed no pod, so there is no pod to copy", step).
			WithAdvice("leave out --pod, debug the run that made the result, or run the step again with retry --from %s", step.Name)
	}
	if stepRun == nil || stepRun.Status.JobUID == "" {
		return nil, runs.Errorf(runs.ErrBadRequest, "step %s has had no Job in run %s, so there is no pod to copy", step, run.Workflow.Name).
			WithAdvice("leave out --pod")
	}
	name := stepRun.JobName()
	for _, attempt := range stepRun.Status.Attempts {
		name = cmp.Or(attempt.Job, name) // The latest has the most memory.
	}
	err := c.Get(ctx, c.key(name), job)
	if apierrors.IsNotFound(err) || err == nil && string(job.UID) != stepRun.Status.JobUID {
		return nil, runs.Errorf(runs.ErrBadRequest, "the Job of step %s was deleted, so there is no pod to copy", step).
			WithAdvice("leave out --pod, or run the step again with retry --from %s", step.Name)
	}
	return job, c.Explain(err)
}

// debugJob returns a Job with the pod of another, whose runner waits for a session. It has none of the labels
// and owners by which the operator and the Job controller know an attempt.
func debugJob(original *batchv1.Job, workflow *v1alpha1.Workflow) *batchv1.Job {
	template := original.Spec.Template.DeepCopy()
	template.Labels, template.Annotations = debugLabels(template.Labels, workflow), withoutAdmission(template.Annotations)
	pod := &template.Spec
	main := &pod.Containers[0]
	if i := slices.IndexFunc(main.Env, func(v corev1.EnvVar) bool { return v.Name == protocol.EntrypointEnv }); i >= 0 && len(main.Command) == 0 {
		main.Env[i].Value = protocol.HostCommand
	} else {
		main.Command, main.Args = []string{protocol.RunnerPath, protocol.HostCommand}, nil
	}
	leaveGroup(pod)
	main.Stdin, main.StdinOnce, main.TTY = true, true, false
	main.LivenessProbe, main.ReadinessProbe, main.StartupProbe = nil, nil, nil // They watch the script.
	// The session brings the work and the code, and these ConfigMaps may be gone.
	main.VolumeMounts = slices.DeleteFunc(main.VolumeMounts, func(mount corev1.VolumeMount) bool {
		unused := mount.MountPath == protocol.ConfigDir || mount.MountPath == protocol.SourceDir
		pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return unused && v.Name == mount.Name })
		return unused
	})
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: "debug-" + strings.ReplaceAll(workflow.Name, ".", "-") + "-", Namespace: workflow.Namespace,
			Labels: debugLabels(original.Labels, workflow), Annotations: original.Annotations,
			OwnerReferences: []metav1.OwnerReference{ownerReference("Workflow", workflow)},
		},
		Spec: batchv1.JobSpec{
			Template: *template, BackoffLimit: new(int32(0)), TTLSecondsAfterFinished: new(int32(debugTTLSeconds)),
			ActiveDeadlineSeconds: new(int64(debugLease.Seconds())),
		},
	}
}

// leaveGroup takes from a rank's pod what would make it a member of its group. It keeps the count of its GPUs.
func leaveGroup(pod *corev1.PodSpec) {
	main := &pod.Containers[0]
	main.Env = slices.DeleteFunc(main.Env, func(v corev1.EnvVar) bool {
		if v.Name == protocol.GroupLeaderEnv {
			pod.Subdomain = ""
		}
		return strings.HasPrefix(v.Name, protocol.GroupEnvPrefix) && v.Name != protocol.GroupGPUsEnv
	})
}

func debugLabels(original map[string]string, workflow *v1alpha1.Workflow) map[string]string {
	labels := withoutAdmission(original)
	for _, name := range []string{
		v1alpha1.WorkflowLabel, v1alpha1.StepRunLabel, v1alpha1.StepLabel,
		batchv1.JobNameLabel, batchv1.ControllerUidLabel, "job-name", "controller-uid",
	} {
		delete(labels, name)
	}
	labels[DebugLabel] = workflow.Name
	return labels
}

// withoutAdmission leaves out the marks that Kueue puts on a pod template when it admits the Job.
func withoutAdmission(original map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, original)
	for _, name := range []string{"workload", "podset", "cluster-queue-name", "local-queue-name"} {
		delete(kept, "kueue.x-k8s.io/"+name)
	}
	return kept
}

// keepAlive renews a Job's lease until ctx ends.
func (c *Client) keepAlive(ctx context.Context, job *batchv1.Job, every time.Duration) {
	// The deadline counts from the Job's start, which a queue may delay. started is no later than that.
	started := time.Now()
	for runs.Pause(ctx, every) == nil {
		asked, now := time.Now(), &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: job.Name, Namespace: job.Namespace}}
		patch := fmt.Appendf(nil, `{"spec":{"activeDeadlineSeconds":%d}}`, int64((asked.Sub(started) + debugLease).Seconds()))
		// A request that hangs must not use up the lease. After an error, the next renewal tries again.
		request, cancel := context.WithTimeout(ctx, debugRenewal)
		if c.Patch(request, now, client.RawPatch(types.MergePatchType, patch)) == nil && now.Spec.Suspend != nil && *now.Spec.Suspend {
			started = asked
		}
		cancel()
	}
}

// deleteJob works after an interrupt too. If it fails, the lease ends the Job.
func (c *Client) deleteJob(ctx context.Context, job *batchv1.Job) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), dialTimeout)
	defer cancel()
	return client.IgnoreNotFound(c.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}
