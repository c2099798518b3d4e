package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Receiver is a URL that is told about a run.
type Receiver struct {
	// Events says when it is told: Succeeded, Failed, Cancelled or Approval. The default is all four.
	// +kubebuilder:validation:MaxItems=4
	// +listType=atomic
	// +optional
	Events []Event `json:"events,omitempty"`

	// SecretName names a Secret whose key url holds the URL. A laptop uses $ROI_NOTIFY_URL instead.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	SecretName string `json:"secretName"`
}

// Event is something that a receiver can be told.
// +kubebuilder:validation:Enum=Succeeded;Failed;Cancelled;Approval
// +kubebuilder:validation:MaxLength=32
type Event string

// The events. The first three are the phase in which the run ended. Approval means that a step began to wait for one.
const (
	EventSucceeded Event = "Succeeded"
	EventFailed    Event = "Failed"
	EventCancelled Event = "Cancelled"
	EventApproval  Event = "Approval"
)

// NotifyKey is the key under which a receiver's Secret holds the URL.
const NotifyKey = "url"

// NotifyStatus says who is told about a run, and what they were told.
type NotifyStatus struct {
	// Receivers is spec.notify as it was when the run started.
	// +kubebuilder:validation:MaxItems=8
	// +listType=atomic
	// +optional
	Receivers []Receiver `json:"receivers,omitempty"`

	// Notices has an entry for each event and receiver, the oldest first.
	// +kubebuilder:validation:MaxItems=128
	// +listType=atomic
	// +optional
	Notices []Notice `json:"notices,omitempty"`
}

// Notice is one message to one receiver.
type Notice struct {
	// Event is what it tells.
	Event Event `json:"event"`

	// Step is the step that waits for approval.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Step string `json:"step,omitempty"`

	// SecretName names the receiver's Secret. It is empty on a laptop.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SecretName string `json:"secretName,omitempty"`

	// Time is when the event happened.
	Time metav1.Time `json:"time"`

	// Delivery is Sending, Sent or NotSent. The last two are final.
	Delivery Delivery `json:"delivery"`

	// Jobs counts the Jobs that were created to send it. There is another only if one was deleted.
	// +optional
	Jobs int32 `json:"jobs,omitempty"`

	// Message says why it has not been sent.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
}

// Delivery says how far a notice is.
// +kubebuilder:validation:MaxLength=32
type Delivery string

// The states of a delivery.
const (
	Sending Delivery = "Sending"
	Sent    Delivery = "Sent"
	NotSent Delivery = "NotSent"
)
