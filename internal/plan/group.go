package plan

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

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
			if r.Kind == ref.Params {
				text, ok = c.spec.Params[r.Name]
			}
			known = known && ok && (r.Kind == ref.Params || r.Kind == ref.Matrix)
			return text, nil
		})
		if known && err != nil {
			c.Fail(at, "%v", err)
			break
		}
	}
	return uses
}

// knownAxes returns the axes of each combination, if uses needs them and they are known before the run. Otherwise it returns one nil.
func (c *compiler) knownAxes(step *Step, uses []use) []map[string]string {
	return []map[string]string{nil}
}

// checkMaxMemory compares maxMemory with the limit that the step's pod has.
func (c *compiler) checkMaxMemory(step *Step) {
	at, text := step.path.To("maxMemory"), string(step.MaxMemory)
	if text == "" || !c.Within(at, len(text), maxShortField, "bytes") {
		return
	}
	most, err := resource.ParseQuantity(text)
	limit, limited := step.pod.Container().Resources.Limits[corev1.ResourceMemory]
	switch {
	case err != nil:
		c.Fail(at, "maxMemory is an amount of memory, such as 512Mi or 64Gi, not %q", text)
	case !limited || limit.Sign() <= 0:
		c.Fail(at, "maxMemory needs a memory limit to start from; set resources.limits.memory")
	case most.Cmp(limit) < 0:
		c.Fail(at, "maxMemory (%s) is below the memory limit of step %q (%s)", text, step.Name, &limit)
	}
}
