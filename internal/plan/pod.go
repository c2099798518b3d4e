package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// pod is a step's pod settings, merged. Steps with equal keys can share one.
type pod struct {
	template batchv1.JobTemplateSpec
	key      tree.Digest
	size     int
	// imageFrom and nodeFrom are the fields that won over the templates; only they hold references.
	imageFrom, nodeFrom path
	uses                []use
	custom              bool
}

func (p *pod) container() *corev1.Container { return &p.template.Spec.Template.Spec.Containers[0] }
func (p *pod) node() string                 { return p.template.Spec.Template.Spec.NodeSelector[v1alpha1.NodeLabel] }

// layer is the pod settings of the workflow or of a step.
type layer struct {
	at       path
	settings *v1alpha1.PodSettings
	template object
	valid    bool
}

func (c *compiler) mergePods() {
	base := c.readLayer(nil, &c.spec.PodSettings)
	merged, size := map[string]*pod{}, 0
	for _, step := range c.Steps {
		own := c.readLayer(step.path, &step.PodSettings)
		key := ""
		if own.valid {
			key = string(encode(own.settings))
		}
		if strings.Contains(key, "${{") || step.task != nil {
			key += step.Name // Its references are checked at its own place.
		}
		switch {
		case merged[key] != nil:
		case size > maxTemplates:
			c.fail(path{"jobTemplate"}, "the steps' distinct pods take more than the limit of %d MiB together", maxTemplates>>20)
			merged[key] = c.Steps[0].pod
		default:
			merged[key] = c.merge(step, base, own)
			size += merged[key].size
		}
		step.pod = merged[key]
		if step.pod.container().Image == "" && c.options.Target == Cluster && base.valid && own.valid {
			c.fail(path{"image"}, "step %q needs an image to run on a cluster; set spec.image", step.Name)
		}
	}
}

func (c *compiler) readLayer(at path, settings *v1alpha1.PodSettings) layer {
	before := len(c.problems)
	l := layer{at: at, settings: settings, template: c.readTemplate(at.to("jobTemplate"), settings.JobTemplate)}
	if r := settings.Resources; r != nil {
		c.checkQuantities(at.to("resources", "limits"), r.Limits)
		c.checkQuantities(at.to("resources", "requests"), r.Requests)
	}
	c.within(at.to("envFrom"), len(settings.EnvFrom), maxEnvFrom, "entries")
	for i, source := range settings.EnvFrom {
		if c.options.Target == Cluster {
			c.refuseReferences(at.to("envFrom", i, "prefix"), source.Prefix, "envFrom", "write the prefix itself")
		}
		switch place := at.to("envFrom", i); {
		case (source.SecretRef == nil) == (source.ConfigMapRef == nil):
			c.fail(place, "an entry of envFrom has one of secretRef and configMapRef")
		case source.SecretRef != nil:
			c.checkObjectName(place.to("secretRef", "name"), source.SecretRef.Name)
		default:
			c.checkObjectName(place.to("configMapRef", "name"), source.ConfigMapRef.Name)
		}
	}
	l.valid = len(c.problems) == before
	return l
}

func (c *compiler) checkQuantities(at path, quantities map[string]v1alpha1.Quantity) {
	c.within(at, len(quantities), maxResources, "entries")
	for _, name := range keys(quantities) {
		known := []string{"cpu", "memory", "ephemeral-storage"}
		if !slices.Contains(known, name) && !strings.Contains(name, "/") && !strings.HasPrefix(name, "hugepages-") {
			c.failKey(at.to(name), "unknown resource %q%s", name,
				c.orDeclare(name, known, "a device is named with its vendor, as in nvidia.com/gpu"))
		}
		text := string(quantities[name])
		if hugeQuantity.MatchString(text) {
			c.failAlways(at.to(name), "the quantity %q is out of range", text)
		} else if q, err := resource.ParseQuantity(text); err != nil || q.Sign() < 0 {
			c.fail(at.to(name), `%q is not a quantity, such as 2, "500m" or "16Gi"`, text)
		}
	}
}

// merge applies each layer's template and then its fields.
func (c *compiler) merge(step *Step, layers ...layer) *pod {
	p := &pod{}
	name := "main"
	for _, l := range slices.Backward(layers) {
		given, _ := firstContainer(l.template)["name"].(string)
		name = cmp.Or(given, name)
	}
	patches := []object{podPatch(object{"containers": []any{object{"name": name}}})}
	for _, l := range layers {
		if !l.valid {
			continue
		}
		if l.template != nil {
			template := runtime.DeepCopyJSON(l.template)
			if first := firstContainer(template); first != nil {
				first["name"] = name
			}
			patches = append(patches, template)
		}
		patches = append(patches, fieldPatch(name, l.settings))
		p.follow(l)
	}
	if err := p.apply(name, patches); err != nil {
		c.fail(step.path, "the pod settings of step %q do not merge: %v", step.Name, err)
		p = &pod{}
		p.template.Spec.Template.Spec.Containers = []corev1.Container{{Name: name, Image: "unknown"}}
	}
	if step.task != nil {
		p.adaptLegacy(step.Node)
	}
	text := encode(p.template)
	p.key, p.size = tree.DigestOf(text), len(text)
	c.checkMerged(step, p)
	return p
}

// follow notes whether a layer's fields or its template decide the image and the node.
func (p *pod) follow(l layer) {
	p.custom = p.custom || l.template != nil || l.settings.Resources != nil
	if firstContainer(l.template)["image"] != nil {
		p.imageFrom = nil
	}
	if node, _, _ := unstructured.NestedFieldNoCopy(l.template,
		"spec", "template", "spec", "nodeSelector", v1alpha1.NodeLabel); node != nil {
		p.nodeFrom = nil
	}
	if l.settings.Image != "" {
		p.imageFrom = l.at.to("image")
	}
	if l.settings.Node != "" {
		p.nodeFrom = l.at.to("node")
	}
}

func (p *pod) apply(name string, patches []object) error {
	merged := object{}
	for _, patch := range patches {
		var err error
		if merged, err = strategicpatch.StrategicMergeMapPatch(merged, patch, &p.template); err != nil {
			return err
		}
	}
	if err := json.Unmarshal(encode(merged), &p.template); err != nil {
		return err
	}
	spec := &p.template.Spec.Template.Spec
	first := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == name })
	if first < 0 {
		return fmt.Errorf("the container %q is gone", name)
	}
	container := spec.Containers[first]
	spec.Containers = slices.Insert(slices.Delete(spec.Containers, first, first+1), 0, container)
	spec.RestartPolicy = corev1.RestartPolicyNever
	return nil
}

func podPatch(spec object) object { return object{"spec": object{"template": object{"spec": spec}}} }

func firstContainer(template object) object {
	value, _, _ := unstructured.NestedFieldNoCopy(template, "spec", "template", "spec", "containers")
	if containers, _ := value.([]any); len(containers) > 0 {
		first, _ := containers[0].(object)
		return first
	}
	return nil
}

// fieldPatch writes the fields as the template that means the same.
func fieldPatch(name string, settings *v1alpha1.PodSettings) object {
	var container object
	_ = json.Unmarshal(encode(v1alpha1.PodSettings{ // What was just encoded decodes.
		Image: settings.Image, Resources: settings.Resources, EnvFrom: settings.EnvFrom,
	}), &container)
	container["name"] = name
	spec := object{"containers": []any{container}}
	if settings.Node != "" {
		spec["nodeSelector"] = object{v1alpha1.NodeLabel: settings.Node}
	}
	return podPatch(spec)
}

func (c *compiler) checkMerged(step *Step, p *pod) {
	container := p.container()
	for name, request := range container.Resources.Requests {
		if limit, ok := container.Resources.Limits[name]; ok && request.Cmp(limit) > 0 {
			c.fail(step.path.to("resources"), "step %q requests more %s (%s) than its limit (%s)", step.Name, name, &request, &limit)
		}
	}
	if step.task != nil && step.Node != "" {
		p.nodeFrom = nil // A 0.1 file has no references, and its nodes mean nothing on a laptop.
		if err := checkNode(step.Node); err != nil && c.options.Target == Cluster {
			c.fail(step.path, "%v", err)
		}
	}
	c.checkSetting(p, p.imageFrom, container.Image, checkImage)
	c.checkSetting(p, p.nodeFrom, p.node(), checkNode)
}

func (c *compiler) checkSetting(p *pod, at path, text string, check func(string) error) {
	if at == nil {
		return
	}
	p.uses = append(p.uses, c.scan(at, text)...)
	if value, known := c.preview(text); known {
		if err := check(value); err != nil {
			c.fail(at, "%v", err)
		}
	}
}

func checkImage(image string) error {
	if len(image) > maxImage {
		return fmt.Errorf("the image's name has %d bytes, and the limit is %d", len(image), maxImage)
	}
	if image == "" || strings.ContainsFunc(image, func(r rune) bool { return r <= ' ' }) {
		return fmt.Errorf("%.100q is not the name of an image", image)
	}
	return nil
}

func checkNode(node string) error {
	if len(validation.IsValidLabelValue(node)) > 0 {
		return fmt.Errorf("%.100q cannot be a node's label; use at most 63 letters, digits, hyphens, underscores and dots", node)
	}
	return nil
}

// resolve returns the template with its references filled in. A node that comes out empty selects none.
func (p *pod) resolve(find lookup) (*batchv1.JobTemplateSpec, error) {
	template := p.template.DeepCopy()
	spec := &template.Spec.Template.Spec
	if p.imageFrom != nil {
		image, err := expandSetting(p.container().Image, find, checkImage)
		if err != nil {
			return nil, err
		}
		spec.Containers[0].Image = image
	}
	if p.nodeFrom != nil {
		node, err := expandSetting(p.node(), find, checkNode)
		if err != nil {
			return nil, err
		}
		if spec.NodeSelector[v1alpha1.NodeLabel] = node; node == "" {
			delete(spec.NodeSelector, v1alpha1.NodeLabel)
		}
	}
	return template, nil
}

func expandSetting(text string, find lookup, check func(string) error) (string, error) {
	value, err := expandLine(text, find)
	if err != nil {
		return "", err
	}
	return value, check(value)
}

// Samples returns a StepRun for each distinct pod that has a template or resources of the user's, with
// words in place of its references. The API server can judge their Jobs before anything runs.
func (p *Plan) Samples(wf *v1alpha1.Workflow) []v1alpha1.StepRun {
	var samples []v1alpha1.StepRun
	seen := map[tree.Digest]bool{}
	for _, step := range p.Steps {
		if !step.pod.custom || seen[step.pod.key] {
			continue
		}
		seen[step.pod.key] = true
		if template, err := step.pod.resolve(func(ref.Ref) (string, error) { return "x", nil }); err == nil {
			samples = append(samples, p.newStepRun(wf, step.Segment+1, []*Step{step}, nil, template))
		}
	}
	return samples
}
