package cli

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/badutf8"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

// imageAnnotation holds the value of --image, for retry.
const imageAnnotation = "roiergasias.io/image"

// launchFlags are what run, submit and retry have in common.
type launchFlags struct {
	name     string
	params   []string
	approved []string
	noCache  bool
}

func (f *launchFlags) addTo(cmd *cobra.Command) {
	addParamFlag(cmd, &f.params)
	cmd.Flags().StringVar(&f.name, "name", "", "the run's exact `NAME` (default: the file's name and a random suffix)")
	cmd.Flags().StringSliceVar(&f.approved, "approve", nil, "approve a `STEP` ahead; may be repeated")
	cmd.Flags().BoolVar(&f.noCache, "no-cache", false, "run the steps with cache though the cache has their results")
}

// launch is a run that is about to start.
type launch struct {
	workflow *v1alpha1.Workflow
	plan     *plan.Plan
	// doc is the file that it comes from, or nil if it repeats a stored spec.
	doc *load.Document
	// earlier is the run that it retries, if any.
	earlier *located
	// lost names the steps of earlier whose stored outputs are gone or altered.
	lost []string
	// started, if set, is told the name once the run exists.
	started func(name string)
}

// newLaunch makes a run of a checked file. Of a CronWorkflow it takes the template, scheduled for now.
func newLaunch(doc *load.Document, p *plan.Plan, flags launchFlags) (*launch, error) {
	workflow := &v1alpha1.Workflow{Spec: *doc.Spec().DeepCopy()}
	if doc.Cron != nil {
		template := doc.Cron.Spec.WorkflowTemplate.Metadata
		workflow.Labels, workflow.Annotations = maps.Clone(template.Labels), maps.Clone(template.Annotations)
		metav1.SetMetaDataAnnotation(&workflow.ObjectMeta, v1alpha1.ScheduledTimeAnnotation, time.Now().UTC().Format(time.RFC3339))
	} else {
		workflow.Labels, workflow.Annotations = maps.Clone(doc.Workflow.Labels), maps.Clone(doc.Workflow.Annotations)
	}
	metav1.SetMetaDataLabel(&workflow.ObjectMeta, v1alpha1.PipelineLabel, doc.Name())
	if delete(workflow.Annotations, v1alpha1.FileAnnotation); !doc.Piped {
		metav1.SetMetaDataAnnotation(&workflow.ObjectMeta, v1alpha1.FileAnnotation, badutf8.Show(filepath.Join(doc.Dir, filepath.Base(doc.Path))))
	}
	l := &launch{workflow: workflow, plan: p, doc: doc}
	return l, l.apply(flags)
}

// apply names the run and sets what the flags ask for. The params' values are in the spec already.
func (l *launch) apply(flags launchFlags) error {
	workflow, spec := l.workflow, &l.workflow.Spec
	workflow.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Workflow"))
	if workflow.Name = flags.name; flags.name == "" {
		workflow.Name = plan.RunName(workflow.Labels[v1alpha1.PipelineLabel])
	} else if len(flags.name) > validation.DNS1123LabelMaxLength || len(validation.IsDNS1123Subdomain(flags.name)) > 0 {
		return badInputf("%q cannot name a run: use at most 63 lower-case letters, digits, hyphens and dots, as in %q", flags.name, load.NameFor(flags.name))
	}
	delete(workflow.Annotations, v1alpha1.ParamsAnnotation)
	if names := paramNames(flags.params); len(names) > 0 {
		metav1.SetMetaDataAnnotation(&workflow.ObjectMeta, v1alpha1.ParamsAnnotation, strings.Join(names, ","))
	}
	gated := l.stepNames(func(step *plan.Step) bool { return step.Approval })
	for _, step := range flags.approved {
		if !slices.Contains(gated, step) {
			return badInputf("--approve: no step %q needs approval%s", step, suggest.Hint(step, gated))
		}
	}
	spec.Approved = union(spec.Approved, flags.approved)
	if flags.noCache {
		spec.Rerun = union(spec.Rerun, l.stepNames(func(step *plan.Step) bool { return step.Cache }))
	}
	return nil
}

func (l *launch) stepNames(want func(*plan.Step) bool) []string {
	var names []string
	for _, step := range l.plan.Steps {
		if want(step) {
			names = append(names, step.Name)
		}
	}
	return names
}

func (l *launch) rememberImage(image string) {
	if image != "" {
		metav1.SetMetaDataAnnotation(&l.workflow.ObjectMeta, imageAnnotation, image)
	}
}

func (l *launch) announce() {
	if l.started != nil {
		l.started(l.workflow.Name)
	}
}

func paramNames(assignments []string) []string {
	var names []string
	for _, assignment := range assignments {
		name, _, _ := strings.Cut(assignment, "=")
		names = append(names, name)
	}
	return union(names, nil)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
