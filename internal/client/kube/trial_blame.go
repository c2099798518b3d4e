package kube

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
)

// pullFailures are the kubelet's reasons for an image that it cannot get.
var pullFailures = []string{
	"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed",
}

// current returns the first step that has not succeeded, or else the run's own state.
func (r *trialRun) current() v1alpha1.StepResult {
	status := &r.Workflow.Status
	for _, step := range status.Steps {
		if step.Phase != v1alpha1.Succeeded && status.Reason != v1alpha1.ReasonInvalid {
			return step.StepResult
		}
	}
	return v1alpha1.StepResult{State: status.State}
}

func (r *trialRun) failed() bool { return r.current().Phase == v1alpha1.Failed }

// stuck reports whether the run waits for something that the user must fix.
func (r *trialRun) stuck() bool {
	reason := r.current().Reason
	return reason == v1alpha1.ReasonPodRefused || reason == v1alpha1.ReasonJobRefused || slices.Contains(pullFailures, reason) ||
		slices.ContainsFunc(r.StepRuns, func(s v1alpha1.StepRun) bool { return s.Status.BlockedSince != nil })
}

// blame says which check a run that did not succeed has failed, and what to do.
func (r *trialRun) blame() Finding {
	step := r.current()
	finding := Finding{Fact: cmp.Or(step.Message, "the step "+step.Name+" has not ended")}
	if lines := strings.TrimSpace(step.LastLines); lines != "" {
		finding.Fact += ": " + lines[strings.LastIndexByte(lines, '\n')+1:]
	}
	if r.hasStore {
		finding.Check, finding.Fix = r.blameStore(step)
	} else {
		finding.Check, finding.Fix = r.blamePod(step)
	}
	if r.Workflow.Status.Phase == "" {
		finding.Fact = "no operator has answered"
		finding.Fix = "see that one watches this namespace, and read its log"
	}
	return finding
}

func (r *trialRun) blamePod(step v1alpha1.StepResult) (check, fix string) {
	if fix := r.adviceOnWait(step); fix != "" {
		return checkPod, fix
	}
	init, main := r.containers()
	switch {
	case init != nil && init.Name != podspec.ReservedPrefix+"runner":
		return checkPod, "correct the init container " + init.Name + ", which a jobTemplate or the cluster added"
	case init != nil && init.State.Terminated != nil:
		return checkRunner, "give the operator a runner image of its own release, built for this node's processor"
	case init != nil && slices.Contains(pullFailures, step.Reason):
		return checkRunner, "let this namespace pull " + init.Image + ": add an imagePullSecret to its service account, or give the operator a mirror of it"
	case slices.Contains(pullFailures, step.Reason):
		return checkImage, "correct the image's name, or add an imagePullSecret to the service account or the jobTemplate"
	case step.Reason == v1alpha1.ReasonStepFailed:
		return checkImage, "use an image that has sh or bash, built for this node's processor"
	case init == nil && main != nil && r.timedOut && step.Phase == v1alpha1.Pending:
		return checkImage, "a large image may need more time: raise --timeout"
	case r.timedOut:
		return checkPod, "run it again with a longer --timeout, and meanwhile see: kubectl -n " + r.Workflow.Namespace + " describe pods"
	}
	return checkPod, "correct what the message names: in envFrom, resources or jobTemplate, or in the namespace"
}

// adviceOnWait is for a pod that no node has been given yet. It returns "" for any other.
func (r *trialRun) adviceOnWait(step v1alpha1.StepResult) string {
	switch step.Reason {
	case v1alpha1.ReasonPodRefused, v1alpha1.ReasonJobRefused:
		return "meet that policy or quota with resources or a jobTemplate, or ask an administrator to change it"
	case v1alpha1.ReasonQueued:
		return "see that the queue exists and has quota, or raise --timeout"
	case corev1.PodReasonUnschedulable:
		if r.Workflow.Spec.Workspace != nil {
			return "ask for a node, resources and a storage class for workspace that the cluster has; if it must add a node first, raise --timeout"
		}
		return "ask for a node and resources that the cluster has; if it must add a node first, raise --timeout"
	}
	return ""
}

// containers returns the init container that the pod has not got past, and the steps' container. Both may be nil.
func (r *trialRun) containers() (init, main *corev1.ContainerStatus) {
	if len(r.pods) == 0 {
		return nil, nil
	}
	pod := &r.pods[len(r.pods)-1]
	status, main := &pod.Status, stepsStatus(pod)
	at := slices.IndexFunc(status.InitContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil || c.State.Terminated != nil && c.State.Terminated.ExitCode != 0
	})
	if at >= 0 && status.Phase != corev1.PodSucceeded && (main == nil || main.State.Waiting != nil) {
		init = &status.InitContainerStatuses[at]
	}
	return init, main
}

// blameStore is for the second Workflow. The same pod has worked without the store.
func (r *trialRun) blameStore(step v1alpha1.StepResult) (check, fix string) {
	if check = checkAccess; step.Name == readStep {
		check = checkFiles
	}
	bucket := r.Workflow.Spec.Store
	switch fix := r.adviceOnWait(step); {
	case fix != "" && (bucket != nil || step.Reason != corev1.PodReasonUnschedulable):
		return check, fix
	case bucket == nil && step.Reason != v1alpha1.ReasonStepFailed:
		return check, "see that the claim exists and is bound, with an access mode that lets every node of the run mount it"
	case bucket == nil && check == checkAccess:
		return check, "make the volume writable for the pod's user, as with securityContext.fsGroup in the jobTemplate"
	case bucket == nil:
		return check, "use a volume that all nodes share"
	case check == checkFiles:
		return check, "let the pod's credentials read and list under the store's prefix, from every node"
	case bucket.SecretName == "":
		return check, "name a Secret with credentials in store.secretName, or give the pod's service account access to the bucket"
	}
	return check, "see that the Secret " + bucket.SecretName + " and the bucket exist; the Secret needs an endpoint that pods can reach, " +
		"and credentials that may read, write and list there"
}
