package podspec

import (
	"cmp"
	"encoding/json"
	"fmt"
	pathpkg "path"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// Pod is a step's pod settings, merged.
type Pod struct {
	Template batchv1.JobTemplateSpec
	// ImageFrom and NodeFrom are the fields that won over the templates. Only they hold references.
	ImageFrom, NodeFrom path
	// Custom says that the user gave a template or resources.
	Custom bool
	// Workspace is nil if the workspace is on the node's disk.
	Workspace *v1alpha1.Workspace
	// Entrypoint says that the image's entrypoint starts the runner.
	Entrypoint bool
}

// Container returns the container that runs the steps.
func (p *Pod) Container() *corev1.Container { return &p.Template.Spec.Template.Spec.Containers[0] }

// Node returns the node label that the pod asks for, or "".
func (p *Pod) Node() string { return p.Template.Spec.Template.Spec.NodeSelector[v1alpha1.NodeLabel] }

// Merge applies each valid layer's template and then its fields.
// With an error it returns a placeholder, so that the caller can look for more problems.
func Merge(layers ...Layer) (*Pod, error) {
	p := &Pod{}
	name := "main"
	for _, l := range slices.Backward(layers) {
		given, _ := firstContainer(l.template)["name"].(string)
		name = cmp.Or(given, name)
	}
	patches := []object{podPatch(object{"containers": []any{object{"name": name}}})}
	for _, l := range layers {
		if !l.Valid {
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
		p.Entrypoint = ptr.Deref(l.settings.Entrypoint, p.Entrypoint)
	}
	p.Workspace = mergeWorkspace(layers)
	err := p.apply(name, patches)
	if err != nil {
		p = &Pod{}
		p.Template.Spec.Template.Spec.Containers = []corev1.Container{{Name: name, Image: "unknown"}}
	}
	return p, err
}

// follow notes whether a layer's fields or its template decide the image and the node.
func (p *Pod) follow(l Layer) {
	p.Custom = p.Custom || l.template != nil || l.settings.Resources != nil
	if firstContainer(l.template)["image"] != nil {
		p.ImageFrom = nil
	}
	if node, _, _ := unstructured.NestedFieldNoCopy(l.template,
		"spec", "template", "spec", "nodeSelector", v1alpha1.NodeLabel); node != nil {
		p.NodeFrom = nil
	}
	if l.settings.Image != "" {
		p.ImageFrom = l.at.To("image")
	}
	if l.settings.Node != "" {
		p.NodeFrom = l.at.To("node")
	}
}

func (p *Pod) apply(name string, patches []object) error {
	fields, err := strategicpatch.NewPatchMetaFromStruct(&p.Template)
	if err != nil {
		return err
	}
	merged := object{}
	for _, patch := range patches {
		if merged, err = mergeObjects(merged, patch, fields); err != nil {
			return err
		}
	}
	reserve(&p.Template, merged)
	if err := convert(merged, &p.Template); err != nil {
		return err
	}
	spec := &p.Template.Spec.Template.Spec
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
	fields := v1alpha1.PodSettings{Image: settings.Image, Resources: settings.Resources, EnvFrom: settings.EnvFrom}
	_ = convert(fields, &container) // Any struct converts to a map.
	container["name"] = name
	spec := object{"containers": []any{container}}
	if settings.Node != "" {
		spec["nodeSelector"] = object{v1alpha1.NodeLabel: settings.Node}
	}
	return podPatch(spec)
}

// Resolve returns the template with its references filled in. A node that comes out empty selects none.
func (p *Pod) Resolve(expand func(string) (string, error)) (*batchv1.JobTemplateSpec, error) {
	template := p.Template.DeepCopy()
	spec := &template.Spec.Template.Spec
	if p.ImageFrom != nil {
		image, err := expandSetting(p.Container().Image, expand, CheckImage)
		if err != nil {
			return nil, err
		}
		spec.Containers[0].Image = image
	}
	if p.NodeFrom != nil {
		node, err := expandSetting(p.Node(), expand, CheckNode)
		if err != nil {
			return nil, err
		}
		if spec.NodeSelector[v1alpha1.NodeLabel] = node; node == "" {
			delete(spec.NodeSelector, v1alpha1.NodeLabel)
		}
	}
	return template, nil
}

func expandSetting(text string, expand func(string) (string, error), check func(string) error) (string, error) {
	value, err := expand(text)
	if err != nil {
		return "", err
	}
	return value, check(value)
}

// AdaptLegacy gives a 0.1 task's Job its node as that format does, and drops a command that our runner replaces.
func (p *Pod) AdaptLegacy(node string) {
	if node != "" {
		p.Template.Spec.Template.Spec.NodeSelector = map[string]string{v1alpha1.NodeLabel: node}
		metav1.SetMetaDataAnnotation(&p.Template.ObjectMeta, "node", node)
	}
	container := p.Container()
	if len(container.Command) == 0 || callsRun(slices.Concat(container.Command, container.Args)) {
		container.Command, container.Args = nil, nil
	}
}

func callsRun(command []string) bool {
	words := slices.DeleteFunc(command, func(word string) bool { return word == "-d" || word == "--debug" })
	return len(words) > 1 && pathpkg.Base(words[0]) == "roiergasias" && words[1] == "run"
}

func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}
