package load

import (
	"encoding/json"
	"errors"
	"reflect"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
	"github.com/roiergasias/roiergasias/internal/workflow/legacy"
	"github.com/roiergasias/roiergasias/internal/workflow/yamlsrc"
)

const oldAPIVersion = "batch.ankursoni.github.io/v1"

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}

func (d *Document) readManifest() {
	if !d.mistakes.Expect(d.root, yaml.MappingNode, "a workflow file") {
		return
	}
	switch d.kind() {
	case workflowKind:
		d.Workflow = &v1alpha1.Workflow{}
		d.decode(d.Workflow)
		d.Workflow.TypeMeta = typeMeta(workflowKind)
		d.clearRunControls()
		d.cleanMetadata(&d.Workflow.ObjectMeta, maxWorkflowName)
	case cronKind:
		d.Cron = &v1alpha1.CronWorkflow{}
		d.decode(d.Cron)
		d.Cron.TypeMeta = typeMeta(cronKind)
		d.cleanMetadata(&d.Cron.ObjectMeta, maxCronName)
	default:
		return
	}
	d.readEmbedded()
}

// kind returns what to read the manifest as, or "" if it is some other program's.
func (d *Document) kind() string {
	kinds := []string{workflowKind, cronKind}
	kind := workflowKind
	if spec, ok := yamlsrc.Lookup(d.root, "spec"); ok && has(spec.Value, "workflowTemplate") {
		kind = cronKind
	}
	if pair, ok := yamlsrc.Lookup(d.root, "kind"); ok {
		if kind = pair.Value.Value; kind != workflowKind && kind != cronKind {
			d.mistakes.Add(pair.Value, "kind must be Workflow or CronWorkflow, not %.80q%s", kind, suggest.Hint(kind, kinds))
			if kind, ok = suggest.Nearest(kind, kinds); !ok {
				return ""
			}
		}
	}
	pair, ok := yamlsrc.Lookup(d.root, "apiVersion")
	switch want := v1alpha1.GroupVersion.String(); {
	case !ok || pair.Value.Value == want:
	case pair.Value.Value == oldAPIVersion:
		d.mistakes.Add(pair.Value, "this is the apiVersion of version 0.1; change it to %s and leave the rest as it is", want)
	default:
		d.mistakes.Add(pair.Value, "apiVersion must be %s, not %.80q", want, pair.Value.Value)
		if _, near := suggest.Nearest(pair.Value.Value, []string{want}); !near {
			return ""
		}
	}
	return kind
}

// decode goes through JSON, so that the result is what the API server would hold.
func (d *Document) decode(into any) {
	c := converter{mistakes: &d.mistakes, unread: d.unread}
	object := c.object(d.root, reflect.TypeOf(into).Elem(), nil)
	if object["spec"] == nil && !d.unread["spec"] {
		d.mistakes.Add(d.root, `a workflow needs "spec", with its steps inside`)
		d.unread["spec"] = true
	}
	d.object = object
	data, err := json.Marshal(object)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		d.mistakes.Add(d.root, "%v", err)
	}
	if has(d.root, "apiVersion") { // kubectl takes no file without one.
		for _, note := range c.notes.Sorted() {
			d.Notes = append(d.Notes, Position{d.Path, note.Line, note.Column}.String()+": "+note.Problem)
		}
	}
}

// readBare puts a manifest around a version 0.1 file.
func (d *Document) readBare() {
	file, err := legacy.Parse([]byte(d.source.Text))
	if errs, ok := errors.AsType[yamlsrc.Errors](err); ok {
		d.mistakes = errs
		return
	}
	d.Legacy, d.Bare = file, true
	d.Workflow = &v1alpha1.Workflow{
		TypeMeta:   typeMeta(workflowKind),
		ObjectMeta: metav1.ObjectMeta{Name: d.defaultName(maxWorkflowName)},
		Spec:       v1alpha1.WorkflowSpec{WorkflowYAML: &v1alpha1.WorkflowYAML{Name: "workflow", YAML: d.source.Text}},
	}
}

// readEmbedded parses spec.workflowYAML.yaml, and moves its mistakes to their places in the manifest.
func (d *Document) readEmbedded() {
	path := append(d.specPath(), "workflowYAML", "yaml")
	pair, found := d.find(path)
	if !found || d.Spec().WorkflowYAML == nil || d.isUnread(path) {
		return
	}
	text := []byte(pair.Value.Value)
	var err error
	d.Legacy, err = legacy.Parse(text)
	if errs, ok := errors.AsType[yamlsrc.Errors](err); ok {
		d.unread[pathKey(path)] = true
		inner, _ := yamlsrc.Parse(text)
		for _, e := range errs[:min(len(errs), maxPlaced)] {
			e.Line, e.Column = d.source.Inside(pair.Value, inner.Offset(e.Line, e.Column))
			d.mistakes = append(d.mistakes, e)
		}
	}
}

func (d *Document) specPath() []any {
	if d.Cron != nil {
		return []any{"spec", "workflowTemplate", "spec"}
	}
	return []any{"spec"}
}
