package load

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/workflow/yamlsrc"
)

const (
	maxWorkflowName = 63
	maxCronName     = 52
)

// clearRunControls clears cancel, suspend and approved in a file that kubectl get printed.
// A copy of a run must not start cancelled, or with its steps already approved.
func (d *Document) clearRunControls() {
	spec := &d.Workflow.Spec
	if d.Workflow.UID != "" && (spec.Cancel || spec.CancelFinally || spec.Suspend || len(spec.Approved) > 0) {
		spec.Cancel, spec.CancelFinally, spec.Suspend, spec.Approved = false, false, false, nil
		d.Warnings = append(d.Warnings, d.Path+": ignoring cancel, suspend and approved, which belong to the run that this file was printed from")
	}
}

// cleanMetadata keeps what a user writes, drops what the cluster adds, and checks the name.
func (d *Document) cleanMetadata(meta *metav1.ObjectMeta, maxName int) {
	d.printed = meta.UID != ""
	nameField := "name"
	if meta.Name == "" {
		nameField, meta.Name = "generateName", strings.TrimRight(meta.GenerateName, "-.")
	}
	*meta = metav1.ObjectMeta{
		Name: cmp.Or(meta.Name, d.defaultName(maxName)), Namespace: meta.Namespace,
		Labels: meta.Labels, Annotations: meta.Annotations,
	}
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	cronspec.Detach(meta)

	if len(meta.Name) > maxName || len(validation.IsDNS1123Subdomain(meta.Name)) > 0 {
		pair, _ := d.find([]any{"metadata", nameField})
		d.mistakes.Add(pair.Value, "%.80q is not a valid name: use up to %d lower-case letters, digits, dashes and dots, as in %q",
			meta.Name, maxName, asName(meta.Name, maxName))
	}
	if meta.Namespace != "" && len(validation.IsDNS1123Label(meta.Namespace)) > 0 {
		pair, _ := d.find([]any{"metadata", "namespace"})
		d.mistakes.Add(pair.Value, "%.80q is not a valid namespace: use up to 63 lower-case letters, digits and dashes", meta.Namespace)
	}
	d.checkLabels(meta.Labels)
}

func (d *Document) checkLabels(labels map[string]string) {
	at, _ := d.find([]any{"metadata", "labels"})
	for _, pair := range yamlsrc.Pairs(at.Value) {
		value, kept := labels[pair.Key.Value]
		switch {
		case !kept:
		case len(validation.IsQualifiedName(pair.Key.Value)) > 0:
			d.mistakes.Add(pair.Key, "%.80q is not a valid label: use an optional domain and /, then up to 63 letters, digits, -, _ and dots", pair.Key.Value)
		case len(validation.IsValidLabelValue(value)) > 0:
			d.mistakes.Add(pair.Value, "%.80q is not a valid label value: use up to 63 letters, digits, -, _ and dots", value)
		}
	}
}

// defaultName names a workflow after its file, or after its directory if the file's name says nothing.
func (d *Document) defaultName(maxName int) string {
	name := strings.TrimSuffix(filepath.Base(d.Path), filepath.Ext(d.Path))
	if name == "workflow" || d.Piped {
		name = filepath.Base(d.Dir)
	}
	return asName(name, maxName)
}

// NameFor makes a valid Workflow name out of any text, such as a directory's name.
func NameFor(text string) string { return asName(text, maxWorkflowName) }

var notInNames = regexp.MustCompile(`[^a-z0-9]+`)

func asName(text string, maxName int) string {
	name := strings.Trim(notInNames.ReplaceAllString(strings.ToLower(text), "-"), "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), maxName)], "-"), "workflow")
}
