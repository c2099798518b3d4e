package plan

import (
	"errors"
	pathpkg "path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/podspec"
	"github.com/roiergasias/roiergasias/internal/plan/problem"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// maxChanged bounds the URLs of a CronWorkflow's changed.
const maxChanged = 16

// Look is what a pod needs to list the URLs of a CronWorkflow's changed, as a step's download would reach them.
type Look struct {
	// URLs have their params filled in. They are sorted, and none repeats.
	URLs []string
	// Pod is that of the first step that downloads from one of the URLs, or else the workflow's own. Of its
	// volumes it keeps only those that may hold credentials, and those that a file:// URL is on.
	Pod corev1.PodTemplateSpec
	// Env is that step's env, without the variables that only a run can fill in.
	Env         map[string]string
	StoreSecret string
}

// LookFor checks a CronWorkflow's changed. The Look is nil if there is none, or if it or the template has a mistake.
// The template's mistakes are for Compile to report. A laptop never looks, so it has no Look and takes any file:// URL.
func LookFor(cron *v1alpha1.CronWorkflowSpec, target Target) (*Look, problem.List) {
	spec := &cron.WorkflowTemplate.Spec
	f := newFiller(spec, &problem.Collector{}, Cluster)
	if len(cron.Changed) == 0 || !f.Within(path{"changed"}, len(cron.Changed), maxChanged, "URLs") {
		return nil, f.Problems
	}
	urls := make([]string, len(cron.Changed))
	for i, text := range cron.Changed {
		urls[i] = f.text(path{"changed", i}, text, maxLine)
	}
	f.own = len(f.Problems)
	for i, url := range urls {
		checkChangedURL(f.Collector, path{"changed", i}, url)
	}
	if target == Laptop {
		return nil, f.explain(f.Problems)
	}
	p, err := Compile(spec, Options{Target: Cluster, Scheduled: true, Unsent: true})
	if err != nil || len(f.Problems) > 0 {
		return nil, f.explain(f.Problems)
	}
	look := p.look(urls)
	if look.keepVolumes(f.Collector, urls); len(f.Problems) > 0 {
		return nil, f.explain(f.Problems)
	}
	return look, nil
}

func checkChangedURL(c *problem.Collector, at path, url string) {
	if !c.Within(at, len(url), maxLine, "bytes") {
		return
	}
	u, err := location.ParseDownload(url)
	switch {
	case err != nil:
		err = errors.Unwrap(err)
	case u.SeemsToHaveOptions():
		err = location.ErrOptions
	case strings.ContainsAny(url, "\x00\r\n"):
		err = errors.New("it has a line break or a NUL")
	case !location.IsWeb(url) && strings.Contains(u.Key, "*"):
		err = errors.New("it cannot be a pattern; name an object, or a prefix that ends in a slash")
	}
	if err != nil {
		c.Fail(at, "bad url %.200q: %v", location.Redact(url), err)
	}
}

func (p *Plan) look(urls []string) *Look {
	look := &Look{URLs: slices.Compact(slices.Sorted(slices.Values(urls))), Env: map[string]string{}}
	if p.spec.Store != nil {
		look.StoreSecret = p.spec.Store.SecretName
	}
	c := &compiler{Plan: p}
	env := p.spec.Env
	if at := slices.IndexFunc(p.Steps, func(step *Step) bool { return c.downloadsFrom(step, urls) }); at >= 0 {
		env = p.env(p.Steps[at])
		look.Pod = *p.Steps[at].pod.Template.Spec.Template.DeepCopy()
	} else {
		own, _ := podspec.Merge(c.readLayer(nil, &p.spec.PodSettings)) // Compile has merged it for each step.
		look.Pod = own.Template.Spec.Template
	}
	for name, text := range env {
		value, err := ref.Expand(text, func(r ref.Ref) (string, error) {
			if r.Kind != ref.Params {
				return "", errors.ErrUnsupported
			}
			return p.spec.Params[r.Name], nil
		})
		if err == nil && len(value) <= maxVariable {
			look.Env[name] = value
		}
	}
	return look
}

// downloadsFrom reports whether a step downloads from one of the URLs, from under one, or from above one.
func (c *compiler) downloadsFrom(step *Step, urls []string) bool {
	return slices.ContainsFunc(step.Download, func(t v1alpha1.Transfer) bool {
		address, err := expandLine(t.URL, c.beforeRun)
		return err == nil && slices.ContainsFunc(urls, func(url string) bool { return within(address, url) || within(url, address) })
	})
}

// within reports whether a URL or a path is another, or lies under it.
func within(name, top string) bool {
	return strings.HasPrefix(location.AsPrefix(name), location.AsPrefix(top))
}

// keepVolumes drops the volumes that a look does not need, since a claim may be in use on another node.
func (l *Look) keepVolumes(c *problem.Collector, urls []string) {
	spec := &l.Pod.Spec
	main := &spec.Containers[0]
	needed, shared := map[string]bool{}, map[string]bool{}
	for _, v := range spec.Volumes {
		needed[v.Name] = v.Secret != nil || v.ConfigMap != nil || v.Projected != nil || v.DownwardAPI != nil || v.CSI != nil
		shared[v.Name] = v.VolumeSource != corev1.VolumeSource{} && v.EmptyDir == nil && v.Ephemeral == nil && v.HostPath == nil
	}
	for i, url := range urls {
		name, isFile := strings.CutPrefix(url, location.File+"://")
		if !isFile {
			continue
		}
		if !pathpkg.IsAbs(name) {
			c.Fail(path{"changed", i}, "a cluster cannot see %.200q on your machine; use a bucket, or file:///PATH on a mounted volume", url)
			continue
		}
		var holder corev1.VolumeMount
		for _, m := range main.VolumeMounts {
			if within(pathpkg.Clean(name), m.MountPath) && len(m.MountPath) > len(holder.MountPath) {
				holder = m
			}
			needed[m.Name] = needed[m.Name] || shared[m.Name] && within(m.MountPath, pathpkg.Clean(name))
		}
		if needed[holder.Name] = true; !shared[holder.Name] {
			c.Fail(path{"changed", i}, "%.200q is not on a volume that every pod sees; mount a claim there with jobTemplate, or use a bucket", url)
		}
	}
	main.VolumeMounts = slices.DeleteFunc(main.VolumeMounts, func(m corev1.VolumeMount) bool { return !needed[m.Name] })
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool {
		return !slices.ContainsFunc(main.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == v.Name })
	})
}
