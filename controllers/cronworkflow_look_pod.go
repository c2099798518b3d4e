package controllers

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=get;create;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=list

// buildLookPod returns the pod that lists a CronWorkflow's URLs.
func buildLookPod(cron *v1alpha1.CronWorkflow, look *plan.Look, image string) *corev1.Pod {
	return smallPod(metav1.ObjectMeta{
		Name: cron.Status.Changed.Looking.Pod, Namespace: cron.Namespace, OwnerReferences: ownedBy(cron, "CronWorkflow"),
		Labels: map[string]string{v1alpha1.LookLabel: cron.Name},
	}, look, image, lookLimit)
}

// smallPod returns a pod with the runner's image. From the user's pod it takes the identity,
// the variables and the way to the network, but nothing that says where or when it runs.
func smallPod(meta metav1.ObjectMeta, look *plan.Look, image string, limit time.Duration) *corev1.Pod {
	theirs, own := &look.Pod.Spec, meta.Labels
	// Workload identity and network policies go by these.
	meta.Labels, meta.Annotations = withoutQueue(look.Pod.Labels), withoutQueue(look.Pod.Annotations)
	maps.Copy(meta.Labels, own)
	pod := &corev1.Pod{
		ObjectMeta: meta,
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{lookContainer(look, image)}, Volumes: theirs.Volumes,
			RestartPolicy: corev1.RestartPolicyNever, ActiveDeadlineSeconds: new(int64(limit / time.Second)),
			TerminationGracePeriodSeconds: new(int64(0)), EnableServiceLinks: new(false),
			ServiceAccountName:           cmp.Or(theirs.ServiceAccountName, theirs.DeprecatedServiceAccount),
			AutomountServiceAccountToken: theirs.AutomountServiceAccountToken, ImagePullSecrets: theirs.ImagePullSecrets,
			HostAliases: theirs.HostAliases, DNSPolicy: theirs.DNSPolicy, DNSConfig: theirs.DNSConfig,
			SecurityContext: lookIdentity(theirs),
		},
	}
	pod.Annotations[v1alpha1.ContainerAnnotation] = pod.Spec.Containers[0].Name
	return pod
}

func withoutQueue(metadata map[string]string) map[string]string {
	kept := map[string]string{}
	for name, value := range metadata {
		if !strings.HasPrefix(name, "kueue.x-k8s.io/") {
			kept[name] = value
		}
	}
	return kept
}

// lookIdentity keeps the user and the groups that may read the volumes, unless that user is root.
func lookIdentity(theirs *corev1.PodSpec) *corev1.PodSecurityContext {
	pod := ptr.Deref(theirs.SecurityContext, corev1.PodSecurityContext{})
	main := ptr.Deref(theirs.Containers[0].SecurityContext, corev1.SecurityContext{})
	security := &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		RunAsGroup: cmp.Or(main.RunAsGroup, pod.RunAsGroup), SupplementalGroups: pod.SupplementalGroups,
		FSGroup: pod.FSGroup, FSGroupChangePolicy: pod.FSGroupChangePolicy,
	}
	if user := cmp.Or(main.RunAsUser, pod.RunAsUser); ptr.Deref(user, 0) != 0 {
		security.RunAsUser = user
	}
	return security
}

func lookContainer(look *plan.Look, image string) corev1.Container {
	// Kubernetes rewrites $(NAME) in args and env, and turns $$ into $.
	literal := strings.NewReplacer("$", "$$").Replace
	theirs := &look.Pod.Spec.Containers[0]
	c := corev1.Container{
		Name: theirs.Name, Image: image, Command: []string{"/runner", protocol.LookCommand}, Args: mapped(look.URLs, literal),
		Env: theirs.Env, EnvFrom: theirs.EnvFrom,
		VolumeMounts: mapped(theirs.VolumeMounts, func(m corev1.VolumeMount) corev1.VolumeMount {
			m.ReadOnly, m.MountPropagation = true, nil
			return m
		}),
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("64Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse("128Mi")},
		},
		SecurityContext:        lockedDown(),
		TerminationMessagePath: protocol.ReportPath, TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	for _, name := range slices.Sorted(maps.Keys(look.Env)) {
		c.Env = append(c.Env, corev1.EnvVar{Name: protocol.LookEnvPrefix + name, Value: literal(look.Env[name])})
	}
	if look.StoreSecret != "" {
		c.EnvFrom = append(c.EnvFrom, corev1.EnvFromSource{
			Prefix:    protocol.StoreEnvPrefix,
			SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: look.StoreSecret}},
		})
	}
	return c
}

// removeLookPod does not wait for a node, which may be dead: the pod writes nothing.
func (r *CronWorkflowReconciler) removeLookPod(ctx context.Context, cron *v1alpha1.CronWorkflow) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: cron.Namespace, Name: cron.Status.Changed.Looking.Pod}}
	return client.IgnoreNotFound(r.Delete(ctx, pod, client.GracePeriodSeconds(0)))
}

// lookObstacle says what keeps a look's pod from starting, or returns "".
func (r *CronWorkflowReconciler) lookObstacle(ctx context.Context, pod *corev1.Pod, age time.Duration) string {
	const usualStart = 5 * time.Second
	wait := explainPod(pod, nil)
	if wait.reason == v1alpha1.ReasonStarting && age > usualStart {
		// Only an event tells of a volume that cannot be mounted. Without it the look is still bounded.
		var events corev1.EventList
		_ = r.uncached.List(ctx, &events, client.InNamespace(pod.Namespace),
			client.MatchingFields{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning})
		if len(events.Items) > 0 {
			wait = explainPod(pod, &events.Items[len(events.Items)-1])
		}
	}
	if wait.reason == v1alpha1.ReasonStarting {
		return ""
	}
	return wait.message
}

// whyNoListing explains a pod that ended without an answer.
func whyNoListing(pod *corev1.Pod) string {
	exit := mainState(pod).Terminated
	if exit == nil || pod.Status.Message != "" || podCondition(pod, corev1.DisruptionTarget, corev1.ConditionTrue) != nil {
		return disruptionCause(pod)
	}
	return strings.TrimSpace(exit.Reason + " " + exit.Message)
}
