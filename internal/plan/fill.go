package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// This file fills params into the fields that are read before any step runs. A stored spec keeps its references,
// and is filled in each time that it is read, so a retry or a schedule with other params never meets an old value.

// Filled returns a spec with its params filled into store, notify, timeout, idleTimeout, maxMemory, inputs, outputs, resources, envFrom and
// jobTemplate. A reference that Compile would refuse stays. The result shares memory with spec: only read it.
// Never store it or compile it, since a value may itself look like a reference.
func Filled(spec *v1alpha1.WorkflowSpec) *v1alpha1.WorkflowSpec {
	return newFiller(spec, &problem.Collector{}, Cluster).fill()
}

// StoreOf is Filled for the store alone, which may be nil.
func StoreOf(spec *v1alpha1.WorkflowSpec) *v1alpha1.Store {
	return newFiller(spec, &problem.Collector{}, Cluster).store(spec.Store)
}

// FilledStep is Filled for one step of spec.
func FilledStep(spec *v1alpha1.WorkflowSpec, step *v1alpha1.Step) *v1alpha1.Step {
	filled := *step
	newFiller(spec, &problem.Collector{}, Cluster).step(nil, &filled)
	return &filled
}

// filler makes a filled copy of a spec, and remembers what came from where.
type filler struct {
	*problem.Collector
	spec   *v1alpha1.WorkflowSpec
	target Target

	changed bool
	size    int
	// uses lists the references that were filled in, and refused the places that keep a bad one.
	uses    []use
	refused []path
	// own is the number of problems that filling found. The later ones are about filled values.
	own int
}

func newFiller(spec *v1alpha1.WorkflowSpec, problems *problem.Collector, target Target) *filler {
	return &filler{Collector: problems, spec: spec, target: target}
}

func (f *filler) fill() *v1alpha1.WorkflowSpec {
	spec := *f.spec
	spec.Store = f.store(spec.Store)
	spec.Timeout = f.text(path{"timeout"}, spec.Timeout, maxShortField)
	f.pod(nil, &spec.PodSettings)
	spec.Notify = f.receivers(spec.Notify)
	spec.Steps, spec.Finally = f.steps("steps", spec.Steps), f.steps("finally", spec.Finally)
	if f.own = len(f.Problems); !f.changed {
		return f.spec
	}
	return &spec
}

func (f *filler) store(store *v1alpha1.Store) *v1alpha1.Store {
	if store == nil {
		return nil
	}
	filled := *store
	filled.URL = f.text(path{"store", "url"}, store.URL, maxStoreURL)
	filled.SecretName = f.text(path{"store", "secretName"}, store.SecretName, maxObjectName)
	filled.ClaimName = f.text(path{"store", "claimName"}, store.ClaimName, maxObjectName)
	return &filled
}

func (f *filler) steps(field string, steps []v1alpha1.Step) []v1alpha1.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		f.step(path{field, i}, &steps[i])
	}
	return steps
}

func (f *filler) step(at path, step *v1alpha1.Step) {
	step.Timeout = f.text(at.To("timeout"), step.Timeout, maxShortField)
	step.IdleTimeout = f.text(at.To("idleTimeout"), step.IdleTimeout, maxShortField)
	step.MaxMemory = v1alpha1.Quantity(f.text(at.To("maxMemory"), string(step.MaxMemory), maxShortField))
	step.Inputs, step.Outputs = f.globs(at.To("inputs"), step.Inputs), f.globs(at.To("outputs"), step.Outputs)
	f.pod(at, &step.PodSettings)
}

func (f *filler) globs(at path, globs []string) []string {
	if !slices.ContainsFunc(globs, mayRefer) {
		return globs
	}
	filled := make([]string, len(globs))
	for i, glob := range globs {
		filled[i] = f.text(at.To(i), glob, maxLine)
	}
	return filled
}

func (f *filler) pod(at path, pod *v1alpha1.PodSettings) {
	if pod.Resources != nil {
		resources := *pod.Resources
		resources.Limits = f.quantities(at.To("resources", "limits"), resources.Limits)
		resources.Requests = f.quantities(at.To("resources", "requests"), resources.Requests)
		pod.Resources = &resources
	}
	if w := pod.Workspace; w != nil {
		pod.Workspace = &v1alpha1.Workspace{
			Size:             v1alpha1.Quantity(f.text(at.To("workspace", "size"), string(w.Size), maxShortField)),
			StorageClassName: f.text(at.To("workspace", "storageClassName"), w.StorageClassName, maxObjectName),
		}
	}
	pod.EnvFrom = slices.Clone(pod.EnvFrom)
	for i := range pod.EnvFrom {
		source, at := &pod.EnvFrom[i], at.To("envFrom", i)
		if !f.tolerates(source.Prefix) {
			source.Prefix = f.text(at.To("prefix"), source.Prefix, maxObjectName)
		}
		source.SecretRef = f.envReference(at.To("secretRef", "name"), source.SecretRef)
		source.ConfigMapRef = f.envReference(at.To("configMapRef", "name"), source.ConfigMapRef)
	}
	if f.spec.WorkflowYAML == nil { // The template of a version 0.1 file has no references.
		pod.JobTemplate = f.template(at.To("jobTemplate"), pod.JobTemplate)
	}
}

func (f *filler) quantities(at path, quantities map[string]v1alpha1.Quantity) map[string]v1alpha1.Quantity {
	filled := maps.Clone(quantities)
	for _, name := range keys(quantities) {
		f.refuseInKey(at.To(name), name)
		filled[name] = v1alpha1.Quantity(f.text(at.To(name), string(quantities[name]), maxShortField))
	}
	return filled
}

func (f *filler) envReference(at path, reference *v1alpha1.EnvReference) *v1alpha1.EnvReference {
	if reference == nil {
		return nil
	}
	filled := *reference
	filled.Name = f.text(at, reference.Name, maxObjectName)
	return &filled
}

func mayRefer(text string) bool { return strings.Contains(text, "${{") }

// text fills in a field of our API, in which the CRD holds at most room bytes.
func (f *filler) text(at path, text string, room int) string {
	if !mayRefer(text) {
		return text
	}
	uses, mistakes := ref.Scan(text)
	for _, m := range mistakes {
		f.refuse(at, m.Offset, "%s", m.Problem)
	}
	if len(text) > room {
		f.refuse(at, -1, "with its references this has %d bytes, and the limit is %d; give the param a shorter name", len(text), room)
	}
	if len(mistakes) > 0 || len(text) > room {
		return text
	}
	filled, _ := f.expand(at, text, uses, func(value string) string { return value })
	return filled
}

// expand replaces each use with its param, passed through escape. If one cannot be filled in, it returns text.
func (f *filler) expand(at path, text string, uses []ref.Use, escape func(string) string) (filled string, ok bool) {
	before := len(f.refused)
	for _, u := range uses {
		f.checkUse(at, u)
	}
	if len(f.refused) > before {
		return text, false
	}
	f.changed = true
	for _, u := range uses {
		f.uses = append(f.uses, use{u.Ref, at, u.Offset})
	}
	return ref.Replace(text, uses, func(r ref.Ref) string { return escape(f.spec.Params[r.Name]) }), true
}

func (f *filler) checkUse(at path, u ref.Use) {
	value, declared := f.spec.Params[u.Ref.Name]
	switch {
	case u.Ref.Kind != ref.Params:
		f.refuse(at, u.Offset, "%s cannot be used in %s: only params can, since it is read before any step runs", u.Ref, fieldAt(at))
	case !declared:
		f.refuse(at, u.Offset, "%s", unknownParam(f.Collector, f.spec, u.Ref.Name))
	case f.size+len(value) > maxFilled:
		f.refuse(at, u.Offset, "the params in fields such as %s take more than the limit of %d MiB together", fieldAt(at), maxFilled>>20)
	default:
		f.size += len(value)
	}
}

// tolerates reports whether a laptop, which ignores the field, leaves a reference in it that a cluster would refuse.
func (f *filler) tolerates(text string) bool {
	if f.target != Laptop {
		return false
	}
	uses, mistakes := ref.Scan(text)
	return len(mistakes) > 0 || slices.ContainsFunc(uses, func(u ref.Use) bool {
		_, declared := f.spec.Params[u.Ref.Name]
		return u.Ref.Kind != ref.Params || !declared
	})
}

func (f *filler) refuse(at path, offset int, format string, args ...any) {
	if len(f.refused) <= maxProblems {
		f.FailAt(at, offset, format, args...)
	}
	f.refused = append(f.refused, at)
}

func (f *filler) refuseInKey(at path, key string) {
	if uses, _ := ref.Scan(key); len(uses) > 0 {
		f.FailKey(at, "references work only in the values of %s, and not in a key", fieldAt(at))
	}
}

// fieldAt names the field of the workflow or of a step that a place lies in.
func fieldAt(at path) any {
	if len(at) > 2 && (at[0] == "steps" || at[0] == "finally") {
		return at[2]
	}
	return at[0]
}

// explain makes each problem with a filled value name its params. It drops those that only follow from a refused reference.
func (f *filler) explain(problems problem.List) problem.List {
	explained := slices.Clone(problems[:f.own])
	for i, p := range problems[f.own:] {
		if i < maxProblems && !p.Key {
			if slices.ContainsFunc(f.refused, func(at path) bool { return slices.Equal(at, p.Path) }) {
				continue
			}
			if origin := f.origin(p.Path); origin != "" {
				p.Offset, p.Message = -1, p.Message+origin
			}
		}
		explained = append(explained, p)
	}
	return explained
}

// origin names, for the end of a message, the params that were filled in at or under a place, or returns "".
// A step's resources include the workflow's.
func (f *filler) origin(at path) string {
	if len(at) == 0 || len(at) < 3 && (at[0] == "steps" || at[0] == "finally") {
		return ""
	}
	var params []string
	for _, u := range f.uses {
		if under(u.at, at) || at[len(at)-1] == "resources" && u.at[0] == "resources" {
			params = append(params, u.ref.String())
		}
	}
	if len(params) == 0 {
		return ""
	}
	slices.Sort(params)
	return " (filled in from " + clip.List(slices.Compact(params), 5) + ")"
}

// under reports whether a place is at or under another.
func under(place, top path) bool {
	return len(place) >= len(top) && slices.Equal(place[:len(top)], top)
}
