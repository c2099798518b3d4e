package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// CacheLookLabel holds the Workflow's name on the pod that looks for its cache hits or for a lost report, and on that pod's ConfigMap.
// They have no WorkflowLabel.
const CacheLookLabel = "roiergasias.io/cache-look"

// CacheLooks records the small pods that look for a run's cache hits, so that those steps need no pod of their own.
type CacheLooks struct {
	// Count is the number of looks so far.
	// +optional
	Count int32 `json:"count,omitempty"`

	// Current is the look whose pod may exist.
	// +optional
	Current *CacheLook `json:"current,omitempty"`

	// Done lists the segments that get no further look, such as 1,4-6.
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	Done string `json:"done,omitempty"`

	// Off says that a look took too long, so that the run gets no other.
	// +optional
	Off bool `json:"off,omitempty"`

	// Answers holds the hits that were found, until their StepRuns exist. Their form is internal.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MaxLength=4096
	// +listType=atomic
	// +optional
	Answers []string `json:"answers,omitempty"`
}

// CacheLook is one of those pods. It is recorded before the pod is created, and until it is deleted.
type CacheLook struct {
	// Pod names the pod and its ConfigMap.
	// +kubebuilder:validation:MaxLength=253
	Pod string `json:"pod"`

	// Finally says that it looks for steps of finally.
	// +optional
	Finally bool `json:"finally,omitempty"`

	// Segments lists those that get no further look if this one gives no answer.
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	Segments string `json:"segments,omitempty"`

	// StartTime is when the pod was created.
	// +optional
	StartTime *metav1.MicroTime `json:"startTime,omitempty"`

	// Ended says that the pod is only left to be deleted.
	// +optional
	Ended bool `json:"ended,omitempty"`
}
