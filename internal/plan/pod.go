package plan

import (
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// pod is a step's merged pod settings. Steps with equal keys can share one.
type pod struct {
	*podspec.Pod
	key  tree.Digest
	size int
	uses []use
}

func (c *compiler) readLayer(at path, settings *v1alpha1.PodSettings) podspec.Layer {
	reader := podspec.Reader{
		Collector: &c.Collector, Legacy: c.spec.WorkflowYAML != nil,
		Warn: func(format string, args ...any) { c.warn(nil, format, args...) },
	}
	return reader.Read(at, settings)
}

func (c *compiler) mergePods() {
	base := c.readLayer(nil, &c.spec.PodSettings)
	merged, size := map[string]*pod{}, 0
	for _, step := range c.Steps {
		own := c.readLayer(step.path, &step.PodSettings)
		key := ""
		if own.Valid {
			key = string(encode(&step.PodSettings))
		}
		if strings.Contains(key, "${{") || step.task != nil {
			key += step.Name // Its references are checked at its own place.
		}
		switch {
		case merged[key] != nil:
		case size > maxTemplates:
			c.Fail(path{"jobTemplate"}, "the steps' distinct pods take more than the limit of %d MiB together", maxTemplates>>20)
			merged[key] = c.Steps[0].pod
		case c.costs.pods > podBudget:
			base.Valid, own.Valid = false, false
			merged[key] = c.merge(step)
		default:
			merged[key] = c.merge(step, base, own)
			size += merged[key].size
			c.spend(&c.costs.pods, merged[key].size)
		}
		step.pod = merged[key]
		if base.Valid && own.Valid {
			c.checkMaxMemory(step)
			c.checkGroupPod(step)
		}
		if step.pod.Container().Image == "" && c.options.Target == Cluster && base.Valid && own.Valid {
			c.Fail(path{"image"}, "step %q needs an image to run on a cluster; set spec.image", step.Name)
		}
	}
}

func (c *compiler) merge(step *Step, layers ...podspec.Layer) *pod {
	merged, err := podspec.Merge(layers...)
	if err != nil {
		c.Fail(step.path, "the pod settings of step %q do not merge: %v", step.Name, err)
	}
	if step.task != nil {
		merged.AdaptLegacy(step.Node)
	}
	text := encode([]any{merged.Template, merged.Workspace, merged.Entrypoint})
	p := &pod{Pod: merged, key: tree.DigestOf(text), size: len(text)}
	c.checkMerged(step, p)
	return p
}

func (p *pod) resolve(find lookup) (*batchv1.JobTemplateSpec, error) {
	return p.Resolve(func(text string) (string, error) { return expandLine(text, find) })
}

func (c *compiler) checkMerged(step *Step, p *pod) {
	container := p.Container()
	for name, request := range container.Resources.Requests {
		if limit, ok := container.Resources.Limits[name]; ok && request.Cmp(limit) > 0 {
			c.Fail(step.path.To("resources"), "step %q requests more %s (%s) than its limit (%s)", step.Name, name, &request, &limit)
		}
	}
	if p.Workspace != nil && c.options.Target == Cluster && (c.spec.Store == nil || c.spec.Store.URL == "") && c.spec.TTLAfterFinished == "" {
		c.warn(nil, "without store.url a finished pod is kept for its log, and keeps its workspace volume until the run is deleted; "+
			"set store.url or ttlAfterFinished")
	}
	if step.task != nil && step.Node != "" {
		p.NodeFrom = nil // A 0.1 file has no references, and its nodes mean nothing on a laptop.
		if err := podspec.CheckNode(step.Node); err != nil && c.options.Target == Cluster {
			c.Fail(step.path, "%v", err)
		}
	}
	c.checkSetting(p, p.ImageFrom, container.Image, podspec.CheckImage)
	c.checkSetting(p, p.NodeFrom, p.Node(), podspec.CheckNode)
}

func (c *compiler) checkSetting(p *pod, at path, text string, check func(string) error) {
	if at == nil {
		return
	}
	p.uses = append(p.uses, c.scan(at, text)...)
	if value, known := c.preview(text); known {
		if err := check(value); err != nil {
			c.Fail(at, "%v", err)
		}
	}
}

// Samples returns a StepRun for each distinct pod that has a template or resources of the user's, with
// words in place of its references. The API server can judge their Jobs before anything runs.
func (p *Plan) Samples(wf *v1alpha1.Workflow) []v1alpha1.StepRun {
	var samples []v1alpha1.StepRun
	seen := map[tree.Digest]bool{}
	for _, step := range p.Steps {
		if !step.pod.Custom || seen[step.pod.key] {
			continue
		}
		seen[step.pod.key] = true
		if template, err := step.pod.resolve(func(ref.Ref) (string, error) { return "x", nil }); err == nil {
			samples = append(samples, p.newStepRun(wf, step.Segment+1, []*Step{step}, nil, template))
		}
	}
	return samples
}
