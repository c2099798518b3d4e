package controllers

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

const (
	// installerName is the init container that copies the runner in.
	installerName = podspec.ReservedPrefix + "runner"
	// binVolume holds the runner.
	binVolume = "bin"
	// nonRootUser is the user of the runner's image.
	nonRootUser = 65532
)

// runnerDelivery is how a pod gets the runner.
type runnerDelivery struct {
	image string
	// uvImage has /uv, which a pod with python gets in the same way. It may be empty.
	uvImage string
	// mounted says that the image is a volume. Otherwise an init container copies the runner out of it.
	mounted bool
}

// addRunner makes the pod's first container run the runner, and adds the volumes and variables that it needs.
func addRunner(pod *corev1.PodSpec, sr *v1alpha1.StepRun, runner runnerDelivery, work corev1.VolumeSource) {
	main, settings := &pod.Containers[0], sr.Spec.Settings
	main.Command, main.Args = []string{protocol.RunnerPath, protocol.RunCommand, protocol.WorkPath}, nil
	main.TerminationMessagePath = protocol.ReportPath
	if settings.Cache {
		exposeToCacheKey(main)
	}
	if settings.Entrypoint {
		startThroughEntrypoint(main)
	}
	grace := ptr.Deref(pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	main.Env = append(main.Env, corev1.EnvVar{Name: "ROI_GRACE_SECONDS", Value: strconv.FormatInt(grace, 10)})
	if sr.Spec.WorkflowYAML != nil && main.WorkingDir != "" {
		main.Env = append(main.Env, corev1.EnvVar{Name: protocol.OwnDirEnv, Value: "true"})
	}

	if runner.mounted {
		mount(pod, binVolume, protocol.BinDir, corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: runner.image}})
	} else {
		bin := mount(pod, binVolume, protocol.BinDir, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
		pod.InitContainers = slices.Insert(pod.InitContainers, 0, installer(pod, bin, runner.image))
	}
	mount(pod, "work", protocol.ScratchDir, work)
	mount(pod, "segment", protocol.ConfigDir, configMapVolume(sr.JobName()))
	if settings.SourceConfigMap != "" {
		mount(pod, "source", protocol.SourceDir, configMapVolume(settings.SourceConfigMap))
	}
	if settings.Python && runner.uvImage != "" {
		addUV(pod, runner)
	}
	addStore(pod, settings)
}

// addStore gives the pod's first container the store's volume or its credentials.
func addStore(pod *corev1.PodSpec, settings *v1alpha1.SegmentSettings) {
	main := &pod.Containers[0]
	if settings.StoreClaim != "" {
		mount(pod, "store", protocol.ClaimDir,
			corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: settings.StoreClaim}})
	}
	if settings.StoreSecret != "" {
		main.EnvFrom = append(main.EnvFrom, corev1.EnvFromSource{
			Prefix:    protocol.StoreEnvPrefix,
			SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: settings.StoreSecret}},
		})
	}
}

// exposeToCacheKey repeats the user's variables under a prefix, so that the runner can put them into the cache key
// and the operator need not read any Secret. Variables about the pod itself, such as its name, are left out.
func exposeToCacheKey(main *corev1.Container) {
	for _, source := range main.EnvFrom {
		source.Prefix = protocol.KeyEnvPrefix + source.Prefix
		main.EnvFrom = append(main.EnvFrom, source)
	}
	for _, variable := range main.Env {
		if from := variable.ValueFrom; from == nil || from.SecretKeyRef != nil || from.ConfigMapKeyRef != nil {
			variable.Name = protocol.KeyEnvPrefix + variable.Name
			main.Env = append(main.Env, variable)
		}
	}
}

// installer returns the init container that copies the runner. It meets the restricted Pod Security level if the steps do.
func installer(pod *corev1.PodSpec, bin corev1.VolumeMount, image string) corev1.Container {
	security := lockedDown()
	security.RunAsNonRoot = new(true)
	// It inherits the pod's profile, and names one only if the steps do: OpenShift's anyuid refuses a pod with any profile.
	if own := pod.Containers[0].SecurityContext; own != nil && own.SeccompProfile != nil {
		security.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	// Set a user only if the pod runs as root: OpenShift refuses a user that it did not choose.
	if pod.SecurityContext != nil && ptr.Deref(pod.SecurityContext.RunAsUser, 1) == 0 {
		security.RunAsUser = ptr.To[int64](nonRootUser)
	}
	// An init container's resources do not add to the pod's, and equal ones satisfy the same quotas.
	resources := pod.Containers[0].Resources
	return corev1.Container{
		Name: installerName, Image: image, Command: []string{"/runner", "install", protocol.BinDir},
		Resources:       corev1.ResourceRequirements{Limits: withoutDevices(resources.Limits), Requests: withoutDevices(resources.Requests)},
		VolumeMounts:    []corev1.VolumeMount{bin},
		SecurityContext: security, TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}

// lockedDown is the security context of a container that runs only our own code.
func lockedDown() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}

func withoutDevices(resources corev1.ResourceList) corev1.ResourceList {
	kept := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if amount, ok := resources[name]; ok {
			kept[name] = amount
		}
	}
	return kept
}
