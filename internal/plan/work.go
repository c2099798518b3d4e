package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
	"github.com/roiergasias/roiergasias/internal/workflow/script"
)

// lookup resolves a step's references from what the scheduler knows.
func (r *run) lookup(step *Step, axes map[string]string) lookup {
	return func(value ref.Ref) (string, error) {
		if list := r.storedList(value); list != nil {
			return "", list
		}
		text, known := r.find(value, axes)
		if known || step.Finally {
			return text, nil
		}
		writer := r.byName[value.Step]
		if summary := r.summary(writer); summary.Reason == v1alpha1.ReasonReportLost {
			return "", fmt.Errorf("it reads %s of step %s: %s", value, writer.Name, summary.Message)
		}
		hint := ""
		if warnings := r.summary(writer).Warnings; len(warnings) > 0 {
			hint = "; that step has a warning: " + warnings[0]
		}
		if writer.Sweep() && writer.Best == nil {
			return "", fmt.Errorf("it reads %s, which not every combination of step %s wrote%s", value, writer.Name, hint)
		}
		return "", fmt.Errorf("it reads %s, which step %s never wrote%s",
			value, writer.Name, cmp.Or(suggest.Hint(value.Name, keys(r.values[writer.Index])), hint))
	}
}

func (r *run) find(value ref.Ref, axes map[string]string) (text string, known bool) {
	switch {
	case value.Kind == ref.Params:
		return r.spec.Params[value.Name], true
	case value.Kind == ref.Matrix:
		text, known = axes[value.Name] // The runner reads those of a stored list.
		return text, known
	case value.Kind == ref.Steps:
		writer := r.byName[value.Step]
		if r.summary(writer).Phase != v1alpha1.Succeeded {
			return "", false
		}
		text, known = r.values[writer.Index][value.Name]
		return text, known
	case value.Name == "phase", value.Name == "failedStep", value.Name == "message":
		return r.ending(value.Name), true
	case value.Name == "scheduledTime":
		return r.wf.Annotations[v1alpha1.ScheduledTimeAnnotation], true
	}
	return r.wf.Name, true
}

func (p *Plan) newStepRun(wf *v1alpha1.Workflow, number int, steps []*Step, index *int32, template *batchv1.JobTemplateSpec) v1alpha1.StepRun {
	first := steps[0]
	sr := v1alpha1.StepRun{
		ObjectMeta: metav1.ObjectMeta{
			Name: childName(wf, number, first.Name, index), Namespace: wf.Namespace,
			Labels: map[string]string{v1alpha1.WorkflowLabel: wf.Name, v1alpha1.StepLabel: first.Name},
		},
		Spec: v1alpha1.StepRunSpec{Segment: count(number), Index: index, Retries: first.Retries},
	}
	for _, step := range steps {
		sr.Spec.Steps = append(sr.Spec.Steps, step.Name)
	}
	if p.options.Target == Laptop {
		return sr
	}
	sr.Spec.Settings = SegmentSettings(&wf.Spec, sr.Spec.Steps)
	sr.Spec.Settings.Python = p.usesPython(steps)
	sr.Spec.Settings.Workspace, sr.Spec.Settings.Entrypoint = first.pod.Workspace.DeepCopy(), first.pod.Entrypoint
	sr.Spec.Settings.MaxMemory = first.MaxMemory
	sr.Spec.JobTemplate = &runtime.RawExtension{Raw: encode(template)}
	if first.task != nil {
		sr.Spec.Retries = ptr.Deref(template.Spec.BackoffLimit, 0)
		sr.Spec.WorkflowYAML = &v1alpha1.WorkflowYAML{Name: p.spec.WorkflowYAML.Name, YAML: first.task.text()}
	}
	return sr
}

// SegmentSettings returns what the operator needs from a Workflow's spec to run a segment with these steps.
func SegmentSettings(spec *v1alpha1.WorkflowSpec, steps []string) *v1alpha1.SegmentSettings {
	cached := func(step v1alpha1.Step) bool { return step.Cache && slices.Contains(steps, step.Name) }
	store := ptr.Deref(StoreOf(spec), v1alpha1.Store{})
	return &v1alpha1.SegmentSettings{
		Finally:         slices.ContainsFunc(spec.Finally, func(step v1alpha1.Step) bool { return step.Name == steps[0] }),
		Cache:           slices.ContainsFunc(spec.Steps, cached) || slices.ContainsFunc(spec.Finally, cached),
		EarlyHandoff:    spec.Handoff == v1alpha1.HandoffEarly || spec.Handoff == v1alpha1.HandoffAhead,
		Ahead:           spec.Handoff == v1alpha1.HandoffAhead,
		InlineFiles:     len(spec.Files) > 0,
		SourceConfigMap: ptr.Deref(spec.Source, v1alpha1.Source{}).ConfigMapName,
		StoreBucket:     store.URL != "", StoreSecret: store.SecretName, StoreClaim: store.ClaimName,
	}
}

func (r *run) buildStepRun(s *liveSegment, steps []*Step, index *int32, axes map[string]string) (v1alpha1.StepRun, error) {
	template, err := steps[0].pod.resolve(r.lookup(steps[0], axes))
	if err != nil {
		return v1alpha1.StepRun{}, err
	}
	work := &protocol.Work{Run: r.identity(), Finally: steps[0].Finally, Values: map[string]string{}, Ancestors: r.ancestors(steps)}
	if index != nil {
		work.Index = new(int(*index))
	}
	if err := r.tellOfAxes(work, steps[0]); err != nil {
		return v1alpha1.StepRun{}, err
	}
	r.locate(work)
	work.About = r.about(axes, template.Spec.Template.Spec.Containers[0].Image)
	for _, step := range steps {
		for _, value := range step.reads {
			if text, known := r.find(value, axes); known && value != step.listParam {
				work.Values[value.String()] = text
			}
		}
		work.Steps = append(work.Steps, r.workStep(s, step, template.Spec.Template.Spec.Containers[0].Image))
	}
	if index != nil {
		r.placeInSweep(work, steps[0])
	}
	if work.Steps[0].Replicas, err = steps[0].replicas(r.lookup(steps[0], axes)); err != nil {
		return v1alpha1.StepRun{}, err
	}
	sr := r.newStepRun(r.wf, s.number, steps, index, template)
	if sr.Spec.Settings != nil {
		sr.Spec.Settings.Replicas = count(work.Steps[0].Replicas)
		work.FinalNote = sr.Spec.Settings.EarlyHandoff
	}
	sr.Spec.Matrix, sr.Spec.Work = axes, work.Encode()
	if size := len(sr.Spec.Work); size > maxWork && steps[0].task == nil {
		return sr, fmt.Errorf("its script, variables and values take %d bytes, and the limit is %d", size, maxWork)
	}
	return sr, nil
}

// placeInSweep adds to a combination's work what a retry means for it.
func (r *run) placeInSweep(work *protocol.Work, step *Step) {
	if step.stopping() != nil {
		work.Kept = KeptPlaces(r.summary(step).Matrix)
	}
	if w := &work.Steps[0]; rerunIndexes(r.Status.Plan.RerunCombinations, step).Has(*work.Index) {
		w.Rerun, w.UploadsFrom, w.CheckpointFrom = true, nil, nil
	}
}

func (r *run) identity() protocol.Run {
	return protocol.Run{
		UID: string(r.wf.UID), Name: r.wf.Name, Namespace: r.wf.Namespace, Origin: r.Status.Plan.Origin,
		Pipeline: cmp.Or(r.wf.Labels[v1alpha1.PipelineLabel], r.wf.Labels[v1alpha1.CronWorkflowLabel], r.wf.GenerateName, r.wf.Name),
		Reuses:   Reused(&r.Status), Started: r.Status.StartTime.UTC().Truncate(time.Second),
	}
}

// tellOfAxes adds to a combination's work its axes for the cache key, and where to find those of a stored list.
func (r *run) tellOfAxes(work *protocol.Work, step *Step) error {
	if work.Index == nil {
		return nil
	}
	m, err := step.expandMatrix(r.lookup(step, nil))
	if err != nil {
		return err
	}
	if work.List = m.storedWork(step); step.Cache {
		work.Axes = m.cacheAxes(*work.Index)
	}
	return nil
}

// locate tells the runner where the store and the code are.
func (r *run) locate(work *protocol.Work) {
	source := ptr.Deref(r.wf.Spec.Source, v1alpha1.Source{})
	work.CodeManifest, work.DataManifest = source.Manifest, source.Data
	if r.options.Target == Laptop {
		return
	}
	if store := r.spec.Store; store != nil {
		work.StoreURL = store.URL
		if store.ClaimName != "" {
			work.StoreDir = protocol.ClaimDir
		}
	}
	if source.ConfigMapName != "" {
		work.CodeArchives = append(work.CodeArchives, protocol.SourceDir+"/"+v1alpha1.CodeKey)
	}
	if len(r.spec.Files) > 0 {
		work.CodeArchives = append(work.CodeArchives, protocol.ConfigDir+"/"+v1alpha1.CodeKey)
	}
}

func (r *run) workStep(s *liveSegment, step *Step, image string) protocol.Step {
	w := protocol.Step{
		Name: step.Name, Script: step.script.Text, Shell: step.Shell, Env: r.env(step), Python: r.python(step),
		Inputs: step.Inputs, Outputs: step.Outputs, Timeout: step.limit, IdleTimeout: step.idleLimit,
		Download: transfers(step.Download), Upload: transfers(step.Upload),
		Cache: step.Cache, Rerun: slices.Contains(r.wf.Spec.Rerun, step.Name), Decisive: step.decisive, Lists: step.lists,
		SharedUploads: step.sharedUploads, Followed: step.followed, Stopping: step.stopping(),
		Pipes: len(step.Shell) == 0 && script.HasPipe(step.script.Text), Hidden: hiddenInputs(step, r.wf.Spec.Source),
	}
	w.MemoryGrows = step.MaxMemory != "" && r.options.Target == Cluster
	if step.Sweep() {
		w.SharedUploads = s.sharedUploads
	}
	resume := recordedResume(&r.Status, step.Name)
	w.UploadsFrom, w.CheckpointFrom = resume.Uploads, resume.Checkpoints
	if step.Cache && r.options.Target == Cluster {
		w.Image, w.Entrypoint = image, step.pod.Entrypoint
	}
	if step.task != nil {
		w.Legacy, w.Actions = true, step.task.actions()
	}
	for _, b := range step.script.Bindings {
		w.Bindings = append(w.Bindings, protocol.Binding{Variable: b.Variable, Ref: b.Ref.String(), Text: step.standsFor(b.Ref), Integer: b.Integer})
	}
	for _, name := range keys(step.readers) {
		if slices.ContainsFunc(step.readers[name], func(reader *Step) bool { return r.segmentOf(reader) != s }) {
			w.Carried = append(w.Carried, name)
		}
	}
	return w
}

func transfers(declared []v1alpha1.Transfer) []protocol.Transfer {
	var list []protocol.Transfer
	for _, t := range declared {
		list = append(list, protocol.Transfer(t))
	}
	return list
}
