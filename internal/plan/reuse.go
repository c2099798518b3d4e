package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// key identifies a step for reuse, in parts, so that retry can say which changed.
type key struct{ definition, params, image, code, packages string }

func (k key) String() string {
	parts := []string{k.definition, k.params, k.image, k.code}
	if k.packages != "" {
		parts = append(parts, k.packages)
	}
	return strings.Join(parts, ".")
}

// change says how the key differs from a recorded one, or returns "".
func (k key) change(recorded string) string {
	switch was := strings.Split(recorded, "."); {
	case len(was) < 4 || was[0] != k.definition:
		return "its definition changed"
	case was[1] != k.params:
		return "a param that it reads changed"
	case was[2] != k.image:
		return "its image, entrypoint or envFrom changed"
	case strings.Join(was[4:], ".") != k.packages:
		return "its packages changed"
	case was[3] != k.code:
		return "the code in its inputs changed"
	}
	return ""
}

func (p *Plan) keys(wf *v1alpha1.Workflow) []key {
	inline := p.inlineCode()
	shipped := ptr.Deref(wf.Spec.Source, v1alpha1.Source{}).Inputs

	result := make([]key, len(p.Steps))
	for i, step := range p.Steps {
		k := &result[i]
		k.definition = p.definitionDigest(step, step.Upload)
		k.packages = p.packagesKey(step, wf.Spec.Source, inline)
		params := map[string]string{}
		for _, r := range step.reads {
			if r.Kind == ref.Params {
				params[r.Name] = p.spec.Params[r.Name]
			}
		}
		if len(params) > 0 {
			k.params = shortDigest(params)
		}
		if p.options.Target == Cluster {
			container := step.pod.Container()
			parts := []any{container.Image, withoutEnvFile(container.EnvFrom), container.Env}
			if step.pod.Entrypoint {
				parts = append(parts, "entrypoint")
			}
			k.image = shortDigest(parts)
		}
		if code := shipped[step.Name] + inputsDigest(inline, step.Inputs); code != "" {
			k.code = shortDigest(code)
		}
	}
	return result
}

// definitionDigest covers what decides a step's result. Where it runs, with what resources, and how often
// it may try do not: giving a step more memory must not repeat the others.
func (p *Plan) definitionDigest(step *Step, uploads []v1alpha1.Transfer) string {
	if step.task != nil {
		return shortDigest(step.task.actions())
	}
	var needs []string
	for _, parent := range step.Parents {
		needs = append(needs, p.Steps[parent].Name)
	}
	slices.Sort(needs)
	return shortDigest(v1alpha1.Step{
		Run: step.Run, Shell: step.Shell, Needs: needs, Env: p.env(step), Inputs: step.Inputs, Outputs: step.Outputs,
		Download: step.Download, Upload: uploads,
		Combinations: step.Combinations, CombinationsFrom: step.CombinationsFrom, Sample: step.Sample, Exclude: step.Exclude,
		Matrix: step.Matrix, MatrixFrom: step.MatrixFrom, Best: step.Best, When: step.When, Origin: step.definingOrigin(), Replicas: step.Replicas,
	})
}

// env returns a step's variables over the workflow's, or nil if there are none.
func (p *Plan) env(step *Step) map[string]string {
	if len(step.Env) == 0 {
		return p.spec.Env
	}
	return labels.Merge(p.spec.Env, step.Env)
}

// Kept says whether a step's earlier result is taken over, and why or why not.
type Kept struct {
	Step string
	Keep bool
	// Skip says that the step is not kept and does not run either, because of spec.until.
	Skip bool
	Why  string
	// Combinations is how many of its combinations a sweep keeps, if it runs the others.
	Combinations int

	// Resume lists the earlier runs whose unfinished work a step that is not kept may continue.
	Resume v1alpha1.Resume
	// NoCheckpoint says why a step that did not finish starts without its checkpoint, if spec.resume would change that.
	NoCheckpoint string

	// Stale says that the step is kept although it may read code that has changed since its result was made.
	Stale bool

	result *v1alpha1.StepSummary
	// from is the run that made the result of a kept step.
	from *v1alpha1.RunReference
	// matrix and stepRuns are those of a sweep that is kept, in whole or in part.
	matrix   *v1alpha1.MatrixSummary
	stepRuns []*v1alpha1.StepRun
	// otherAxes says that a sweep was edited, but only in which combinations it has.
	otherAxes bool
	// same says that the step will come out as before: it is kept, or will be skipped again.
	same bool
}

// Reuse says for each step whether a run of wf takes over its result in earlier.
func (p *Plan) Reuse(wf *v1alpha1.Workflow, earlier *Earlier) []Kept {
	return p.reuse(wf, earlier, p.keys(wf))
}

// retry holds the state of one call to reuse. Its run knows only the steps that are kept so far.
type retry struct {
	*run
	earlier         *Earlier
	current, before protocol.About
	keys            []key
	kept            []Kept
}

func (p *Plan) reuse(wf *v1alpha1.Workflow, earlier *Earlier, keys []key) []Kept {
	kept := make([]Kept, len(p.Steps))
	if earlier == nil {
		return kept
	}
	results := map[string]*v1alpha1.StepSummary{}
	for i, result := range earlier.Workflow.Status.Steps {
		results[result.Name] = &earlier.Workflow.Status.Steps[i]
	}
	r := &retry{&run{Plan: p, wf: wf, values: make([]map[string]string, len(p.Steps))}, earlier, About(wf), About(earlier.Workflow), keys, kept}
	r.Status.Steps = make([]v1alpha1.StepSummary, len(p.Steps))
	for _, step := range p.order {
		k := r.judge(step, results[step.Name])
		if k.Keep {
			*r.summary(step) = takeOver(k)
			r.values[step.Index] = k.result.Values
			r.recallAxes(step)
		}
		if k.Skip = !k.Keep && p.leftOut(wf, step); k.Skip {
			k.Why = leftOutMessage(wf)
		}
		kept[step.Index] = k
	}
	p.planResumes(wf, earlier.Workflow, keys, kept)
	return kept
}

// judge decides what is kept of one step, once its ancestors are decided. result is nil for a new step.
func (r *retry) judge(step *Step, result *v1alpha1.StepSummary) Kept {
	k := Kept{Step: step.Name, result: result, Why: whyNotFinished(r.wf, step, result)}
	if result == nil {
		return k
	}
	edit := r.keys[step.Index].change(result.Key)
	if k.otherAxes = edit != "" && r.onlyAxesChanged(step, result); k.otherAxes {
		edit = ""
	}
	changed := cmp.Or(changedParent(step, r.kept), edit, changedData(r.wf, step))
	if changed == "" && r.passesByRunName(step) {
		changed = "a later step downloads what it uploads under the run's name"
	}
	if k.Why = cmp.Or(k.Why, changed); k.Why == "" && k.otherAxes {
		k.Why = "its axes changed"
	}
	if k.Why == "" {
		k.Why = r.whyUnavailable(step, result, r.earlier.Workflow)
	}
	switch {
	case k.Why != "":
	case result.Phase == v1alpha1.Skipped:
		k.same, k.Why = !slices.ContainsFunc(step.reads, isRunRef), "it was skipped"
		return k
	case step.Inputs == nil && step.task == nil:
		k.same, k.Keep, k.Why = true, true, "it succeeded, is unchanged, and declares no inputs that could have changed"
	default:
		k.same, k.Keep, k.Why = true, true, "it succeeded, and it and the code in its inputs are unchanged"
	}
	if k.Keep {
		r.noteOrigin(step, &k)
	}
	r.keepCombinations(step, &k, changed)
	return k
}

func isRunRef(r ref.Ref) bool { return r.Kind == ref.Run }

// passesByRunName reports whether a descendant may look under this run's name for what the step uploads.
// If none does, an upload under the earlier run's name is no reason to repeat the work.
func (p *Plan) passesByRunName(step *Step) bool {
	named := func(t v1alpha1.Transfer) bool {
		refs, _ := ref.Find(t.URL) // Compile has checked them.
		return slices.ContainsFunc(refs, isRunRef)
	}
	return slices.ContainsFunc(step.Upload, named) && slices.ContainsFunc(p.Steps, func(other *Step) bool {
		return other.ancestors.has(step.Index) && slices.ContainsFunc(other.Download, named)
	})
}

func whyNotFinished(wf *v1alpha1.Workflow, step *Step, result *v1alpha1.StepSummary) string {
	switch {
	case step.Finally:
		return "finally always runs"
	case slices.Contains(wf.Spec.Rerun, step.Name):
		return "you asked to run it again"
	case result == nil:
		return "it is new"
	case result.Phase == v1alpha1.Failed:
		return "it failed"
	case result.Reason == v1alpha1.ReasonNotRequested:
		return "until left it out"
	case !endedWell(&result.State):
		return "it did not finish"
	}
	return whySweepUnfinished(wf, step, result.Matrix)
}

func changedParent(step *Step, kept []Kept) string {
	for _, parent := range step.Parents {
		if !kept[parent].same {
			return "it comes after " + kept[parent].Step + ", which runs again"
		}
	}
	return ""
}

// whyUnavailable says which part of a result this run could not read, or returns "".
func (p *Plan) whyUnavailable(step *Step, result *v1alpha1.StepSummary, earlier *v1alpha1.Workflow) string {
	if result.Phase == v1alpha1.Skipped {
		return ""
	}
	sameStore := p.sameStore(earlier)
	if len(step.Outputs) > 0 && !sameStore {
		return "its outputs are not in this run's store"
	}
	for _, name := range keys(step.readers) {
		_, known := result.Values[name]
		known = known || !result.ValuesOmitted || slices.Contains(step.axes(), name) || sameStore && step.summarizes(result, name)
		if !known && (!sameStore || slices.Contains(step.decisive, name)) {
			return "its value " + name + " is not in the earlier run's status"
		}
	}
	return ""
}

func (p *Plan) sameStore(earlier *v1alpha1.Workflow) bool {
	was, is := ptr.Deref(StoreOf(&earlier.Spec), v1alpha1.Store{}), ptr.Deref(p.spec.Store, v1alpha1.Store{})
	return p.options.Target == Laptop || p.stored() && was.URL == is.URL && was.ClaimName == is.ClaimName
}

// Reused returns the UIDs of the earlier runs whose stored results or checkpoints a run uses.
func Reused(status *v1alpha1.WorkflowStatus) []string {
	var uids []string
	for i := range status.Steps {
		if from := status.Steps[i].ReusedFrom; from != nil {
			uids = append(uids, from.UID)
		}
		if m := status.Steps[i].Matrix; m != nil {
			for _, kept := range m.Kept {
				uids = append(uids, kept.From.UID)
			}
		}
	}
	for _, resume := range ptr.Deref(status.Plan, v1alpha1.RecordedPlan{}).Resumes {
		uids = append(append(uids, resume.Uploads...), allCheckpoints(resume)...)
	}
	slices.Sort(uids)
	return slices.Compact(uids)
}

func (r *retry) noteOrigin(step *Step, k *Kept) {
	k.from, k.matrix = r.madeBy(k.result.ReusedFrom), k.result.Matrix.DeepCopy()
	other := k.from
	for i, group := range ptr.Deref(k.matrix, v1alpha1.MatrixSummary{}).Kept {
		from := r.madeBy(&group.From)
		if k.matrix.Kept[i].From = *from; !other.OtherCode {
			other = from
		}
	}
	if k.Stale = other.OtherCode && step.Inputs == nil; k.Stale {
		k.Why = "it succeeded with the other code of " + other.Name + ", and declares no inputs to tell if that matters"
	}
}

func keptMessage(from *v1alpha1.RunReference, stale bool) string {
	if stale {
		return "from " + from.Name + ", made with other code"
	}
	return "from " + from.Name
}

func takeOver(kept Kept) v1alpha1.StepSummary {
	summary := *kept.result.DeepCopy()
	summary.ReusedFrom, summary.Matrix = kept.from, kept.matrix
	summary.State = v1alpha1.State{Phase: v1alpha1.Succeeded, Reason: v1alpha1.ReasonReused, Message: keptMessage(kept.from, kept.Stale)}
	summary.Node, summary.Attempts = "", 0
	return summary
}
