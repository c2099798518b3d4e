// Package podspec checks the pod settings of a workflow and its steps, and merges them into Job templates.
package podspec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
)

// These limits are equal to those of the CRDs.
const (
	maxEnvFrom   = 32
	maxResources = 32
	maxImage     = 1024
)

type path = problem.Path

// Reader checks pod settings.
type Reader struct {
	*problem.Collector
	// Legacy says that the workflow is a version 0.1 file.
	Legacy bool
	// Warn takes a warning about the whole workflow.
	Warn func(format string, args ...any)
}

// Layer is the pod settings of the workflow or of a step.
type Layer struct {
	Valid    bool
	at       path
	settings *v1alpha1.PodSettings
	template object
}

// HasTemplate reports whether there is a jobTemplate that could be read.
func (l Layer) HasTemplate() bool { return l.template != nil }

// Read checks the settings at a place.
func (c *Reader) Read(at path, settings *v1alpha1.PodSettings) Layer {
	before := len(c.Problems)
	l := Layer{at: at, settings: settings, template: c.readTemplate(at.To("jobTemplate"), settings.JobTemplate)}
	if r := settings.Resources; r != nil {
		c.checkQuantities(at.To("resources", "limits"), r.Limits)
		c.checkQuantities(at.To("resources", "requests"), r.Requests)
	}
	c.Within(at.To("envFrom"), len(settings.EnvFrom), maxEnvFrom, "entries")
	for i, source := range settings.EnvFrom {
		switch place := at.To("envFrom", i); {
		case (source.SecretRef == nil) == (source.ConfigMapRef == nil):
			c.Fail(place, "an entry of envFrom has one of secretRef and configMapRef")
		case source.SecretRef != nil:
			c.CheckObjectName(place.To("secretRef", "name"), source.SecretRef.Name)
		default:
			c.CheckObjectName(place.To("configMapRef", "name"), source.ConfigMapRef.Name)
		}
	}
	c.checkWorkspace(at.To("workspace"), settings.Workspace)
	if c.Legacy && settings.Entrypoint != nil {
		c.FailKey(at.To("entrypoint"), "entrypoint goes with steps, not with workflowYAML")
	}
	l.Valid = len(c.Problems) == before
	return l
}

func (c *Reader) checkQuantities(at path, quantities map[string]v1alpha1.Quantity) {
	c.Within(at, len(quantities), maxResources, "entries")
	for _, name := range slices.Sorted(maps.Keys(quantities)) {
		known := []string{"cpu", "memory", "ephemeral-storage"}
		if !slices.Contains(known, name) && !strings.Contains(name, "/") && !strings.HasPrefix(name, "hugepages-") {
			c.FailKey(at.To(name), "unknown resource %q%s", name,
				c.HintOr(name, known, "a device is named with its vendor, as in nvidia.com/gpu"))
		}
		text := string(quantities[name])
		if err := CheckQuantity(text); err != nil && hugeQuantity.MatchString(text) {
			c.FailAlways(at.To(name), "%v", err)
		} else if err != nil {
			c.Fail(at.To(name), "%v", err)
		}
	}
}

// CheckQuantity refuses what cannot be an amount of a resource.
func CheckQuantity(text string) error {
	if hugeQuantity.MatchString(text) {
		return fmt.Errorf("the quantity %.80q is out of range", text)
	}
	if q, err := resource.ParseQuantity(text); err != nil || q.Sign() < 0 {
		return fmt.Errorf(`%.80q is not a quantity, such as 2, "500m" or "16Gi"`, text)
	}
	return nil
}

// CheckImage refuses what cannot name an image.
func CheckImage(image string) error {
	if len(image) > maxImage {
		return fmt.Errorf("the image's name has %d bytes, and the limit is %d", len(image), maxImage)
	}
	if image == "" || strings.ContainsFunc(image, func(r rune) bool { return r <= ' ' }) {
		return fmt.Errorf("%.100q is not the name of an image", image)
	}
	return nil
}

// CheckNode refuses what cannot be the label of a node.
func CheckNode(node string) error {
	if len(validation.IsValidLabelValue(node)) > 0 {
		return fmt.Errorf("%.100q cannot be a node's label; use at most 63 letters, digits, hyphens, underscores and dots", node)
	}
	return nil
}
