package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
)

// This file reads and checks spec.notify. The package notice has what is sent.

const (
	maxReceivers = 8
	// maxApprovalNotices keeps a run's notices within what its status holds.
	maxApprovalNotices = 100
)

var allEvents = []string{
	string(v1alpha1.EventSucceeded), string(v1alpha1.EventFailed), string(v1alpha1.EventCancelled), string(v1alpha1.EventApproval),
}

// Wants reports whether a receiver is told of an event.
func Wants(receiver v1alpha1.Receiver, event v1alpha1.Event) bool {
	return len(receiver.Events) == 0 || slices.Contains(receiver.Events, event)
}

// Receivers returns spec.notify with its params filled in. It leaves out an entry that names no Secret,
// so it also serves a run that is invalid.
func Receivers(spec *v1alpha1.WorkflowSpec) []v1alpha1.Receiver {
	filled := newFiller(spec, &problem.Collector{}, Cluster).receivers(spec.Notify)
	return slices.DeleteFunc(filled, func(r v1alpha1.Receiver) bool { return len(validation.IsDNS1123Subdomain(r.SecretName)) > 0 })
}

func (f *filler) receivers(receivers []v1alpha1.Receiver) []v1alpha1.Receiver {
	receivers = slices.Clone(receivers)
	for i := range receivers {
		receivers[i].SecretName = f.text(path{"notify", i, "secretName"}, receivers[i].SecretName, maxObjectName)
	}
	return receivers
}

func (c *compiler) checkNotify() {
	if !c.Within(path{"notify"}, len(c.spec.Notify), maxReceivers, "entries") {
		return
	}
	approvals, notices := 0, 0
	for _, step := range c.Steps {
		if step.Approval {
			approvals++
		}
	}
	for i, receiver := range c.spec.Notify {
		at := path{"notify", i}
		c.checkReceiverName(at, receiver.SecretName)
		c.checkEvents(at.To("events"), receiver.Events)
		if Wants(receiver, v1alpha1.EventApproval) {
			notices += approvals
		}
	}
	c.Within(path{"notify"}, notices, maxApprovalNotices, "notices of approvals")
}

// checkReceiverName never repeats a URL, which is a secret.
func (c *compiler) checkReceiverName(at path, name string) {
	switch {
	case name == "":
		c.Fail(at, "an entry of notify needs secretName: the Secret whose key url holds the receiver's URL")
	case strings.Contains(name, "://"):
		c.Fail(at.To("secretName"), "secretName is the name of a Secret, not the URL; create one with: kubectl create secret generic NAME --from-literal url=URL")
	default:
		c.CheckObjectName(at.To("secretName"), name)
	}
}

func (c *compiler) checkEvents(at path, events []v1alpha1.Event) {
	if events != nil && len(events) == 0 {
		c.Fail(at, "events is empty; leave it out to be told of all")
	}
	for i, event := range events[:min(len(events), len(allEvents)+1)] {
		if !slices.Contains(allEvents, string(event)) {
			c.Fail(at.To(i), "unknown event %.80q%s", event, c.HintOr(string(event), allEvents, "there are Succeeded, Failed, Cancelled and Approval"))
		} else if slices.Contains(events[:i], event) {
			c.Fail(at.To(i), "the event %s is given twice", event)
		}
	}
}
