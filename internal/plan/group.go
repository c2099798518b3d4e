package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/internal/plan/podspec"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// parseReplicas reads the number of ranks, once its references are filled in.
func parseReplicas(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 1 || n > protocol.MaxReplicas {
		return 0, fmt.Errorf("replicas is a whole number from 1 to %d, not %q", protocol.MaxReplicas, clip.Head(text, 40))
	}
	return n, nil
}

// replicas returns the number of the step's ranks, or 0 if it is no group.
func (s *Step) replicas(find lookup) (int, error) {
	if s.Replicas == "" {
		return 0, nil
	}
	text, err := expandLine(string(s.Replicas), find)
	if err != nil {
		return 0, err
	}
	n, err := parseReplicas(text)
	if err != nil && mayRefer(string(s.Replicas)) {
		err = fmt.Errorf("%w (filled in from %s)", err, s.Replicas)
	}
	return n, err
}

// replicasUses checks replicas as far as it is known before the run, and returns its references.
func (c *compiler) replicasUses(step *Step) []use {
	at := step.path.To("replicas")
	if step.Replicas == "" || !c.Within(at, len(step.Replicas), maxNumber, "bytes") {
		return nil
	}
	before := len(c.Problems)
	uses := c.scan(at, string(step.Replicas))
	if len(c.Problems) > before {
		return uses
	}
	for _, axes := range c.knownAxes(step, uses) {
		known := true
		_, err := step.replicas(func(r ref.Ref) (string, error) {
			text, ok := axes[r.Name]
			if r.Kind != ref.Matrix {
				text, _ = c.beforeRun(r)
			}
			known = known && (ok || r.Kind != ref.Matrix) && !mayRefer(text)
			return text, nil
		})
		if known && err != nil {
			c.Fail(at, "%v", err)
			break
		}
	}
	return uses
}

// knownAxes returns the axes of each combination, as far as uses needs them and they are known before the run.
func (c *compiler) knownAxes(step *Step, uses []use) (all []map[string]string) {
	if !step.Sweep() || step.badSweep || !slices.ContainsFunc(uses, func(u use) bool { return u.ref.Kind == ref.Matrix }) {
		return []map[string]string{nil}
	}
	m, err := step.previewMatrix(c.beforeRun)
	for i := 0; err == nil && i < m.size; i++ {
		all = append(all, m.combination(i))
	}
	return all
}

// checkGroupPod refuses the settings of a jobTemplate that the Job of a group needs for itself.
func (c *compiler) checkGroupPod(step *Step) {
	if step.Replicas == "" || c.options.Target != Cluster {
		return
	}
	job := &step.pod.Template.Spec
	pod := &job.Template.Spec
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"completionMode", job.CompletionMode != nil}, {"successPolicy", job.SuccessPolicy != nil},
		{"backoffLimitPerIndex", job.BackoffLimitPerIndex != nil}, {"maxFailedIndexes", job.MaxFailedIndexes != nil},
		{"hostname", pod.Hostname != ""}, {"subdomain", pod.Subdomain != ""}, {"hostnameOverride", pod.HostnameOverride != nil},
		{"setHostnameAsFQDN", ptr.Deref(pod.SetHostnameAsFQDN, false)},
	} {
		if field.set {
			c.FailKey(step.path.To("replicas"), "step %q has replicas, so its jobTemplate cannot set %s: the operator numbers and names the pods of a group",
				step.Name, field.name)
		}
	}
	if step.Replicas == "1" {
		return
	}
	if pod.HostNetwork {
		c.warn(step, "with hostNetwork, two groups whose ranks 0 share a node would need the same ports, %d and %d; "+
			"let each rank ask for a whole node", protocol.LinkPort, protocol.MasterPort)
	}
	if len(step.Upload) > 0 && !c.stored() {
		c.FailKey(step.path.To("upload"), "the ranks of step %q need a store to merge what they upload; set spec.store", step.Name)
	}
}

// checkMaxMemory compares maxMemory with the limit that the step's pod has.
func (c *compiler) checkMaxMemory(step *Step) {
	at, text := step.path.To("maxMemory"), string(step.MaxMemory)
	if text == "" || !c.Within(at, len(text), maxShortField, "bytes") {
		return
	}
	if podspec.CheckQuantity(text) != nil {
		c.Fail(at, "maxMemory is an amount of memory, such as 512Mi or 64Gi, not %q", text)
		return
	}
	most := resource.MustParse(text)
	limit, limited := step.pod.Container().Resources.Limits[corev1.ResourceMemory]
	switch {
	case !limited || limit.Sign() <= 0:
		c.Fail(at, "maxMemory needs a memory limit to start from; set resources.limits.memory")
	case most.Cmp(limit) < 0:
		c.Fail(at, "maxMemory (%s) is below the memory limit of step %q (%s)", text, step.Name, &limit)
	}
}
