package controllers

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
)

func buildJob(sr *v1alpha1.StepRun, runner runnerDelivery) (*batchv1.Job, error) {
	template, err := podspec.Decode(sr.Spec.JobTemplate)
	if err != nil {
		return nil, err
	}
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Name: sr.JobName(), Namespace: sr.Namespace, OwnerReferences: ownedBy(sr, "StepRun"),
			Labels: childLabels(sr, template.Labels), Annotations: template.Annotations,
		},
		Spec: template.Spec,
	}
	if queue, ok := sr.Labels[v1alpha1.QueueLabel]; ok && job.Labels[v1alpha1.QueueLabel] == "" {
		job.Labels[v1alpha1.QueueLabel] = queue
	}
	pod := &job.Spec.Template
	main := &pod.Spec.Containers[0]
	pod.Labels = childLabels(sr, pod.Labels)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, v1alpha1.ContainerAnnotation, main.Name)
	adaptToAutoscalers(pod)
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	// Status can then show the last lines of a container that fails without a report.
	main.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	for i := range pod.Spec.InitContainers {
		policy := &pod.Spec.InitContainers[i].TerminationMessagePolicy
		*policy = cmp.Or(*policy, corev1.TerminationMessageFallbackToLogsOnError)
	}

	job.Spec.BackoffLimit = new(sr.Spec.Retries)
	job.Spec.PodFailurePolicy = failurePolicy("", "")
	if file := sr.Spec.WorkflowYAML; file != nil {
		mountLegacyFile(&pod.Spec, sr.Name, file)
	}
	addSharedMemory(&pod.Spec)
	// Only a version 0.1 template can still have a command of its own.
	if len(main.Command) == 0 {
		work, err := workVolume(sr)
		if err != nil {
			return nil, err
		}
		addRunner(&pod.Spec, sr, runner, work)
		main.Env = append(main.Env, podspec.NoteKeyVariable())
		limit, onFailure := jobRetries(sr)
		job.Spec.BackoffLimit, job.Spec.PodFailurePolicy = &limit, failurePolicy(main.Name, onFailure, installersOf(&pod.Spec)...)
	}
	if sr.Spec.Held {
		holdPod(job)
	}
	if hasJobPerAttempt(sr) {
		return job, limitToOneAttempt(job, sr)
	}
	return job, nil
}

// mountLegacyFile provides the volume "yaml", which a version 0.1 template mounts itself.
func mountLegacyFile(pod *corev1.PodSpec, configMap string, file *v1alpha1.WorkflowYAML) {
	const name = "yaml"
	source := configMapVolume(configMap)
	source.ConfigMap.Items = []corev1.KeyToPath{{Key: legacyKey(file), Path: legacyKey(file)}}
	pod.Volumes = slices.DeleteFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == name })
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
}

// addSharedMemory replaces the runtime's 64 MiB of /dev/shm, which is too small for data loaders.
func addSharedMemory(pod *corev1.PodSpec) {
	const dir = "/dev/shm"
	mounted := slices.ContainsFunc(pod.Containers[0].VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == dir })
	if !mounted && !pod.HostIPC {
		mount(pod, "shm", dir, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
	}
}

// mount adds one of our volumes to the pod and to its first container.
func mount(pod *corev1.PodSpec, name, dir string, source corev1.VolumeSource) corev1.VolumeMount {
	volumeMount := corev1.VolumeMount{Name: podspec.ReservedPrefix + name, MountPath: dir}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volumeMount.Name, VolumeSource: source})
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, volumeMount)
	return volumeMount
}

func configMapVolume(name string) corev1.VolumeSource {
	return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}}
}
