//go:build e2e && production

package e2e

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// watcher is a CronWorkflow with changed.
type watcher struct {
	*place
	name string
}

func (w watcher) looked() v1alpha1.ChangedStatus {
	var cron v1alpha1.CronWorkflow
	testkit.Must(w.t, kube.Get(w.t.Context(), w.key(w.name), &cron))
	if cron.Status.Changed == nil {
		return v1alpha1.ChangedStatus{}
	}
	return *cron.Status.Changed
}

func (w watcher) runNames() (names []string) {
	var runs v1alpha1.WorkflowList
	testkit.Must(w.t, kube.List(w.t.Context(), &runs, client.InNamespace(w.namespace), client.MatchingLabels{v1alpha1.CronWorkflowLabel: w.name}))
	for _, wf := range runs.Items {
		names = append(names, wf.Name)
	}
	return names
}

// nextRun waits for a run that is not among the earlier ones, and for its success.
func (w watcher) nextRun(earlier ...string) run {
	w.t.Helper()
	var names []string
	w.eventually(w.name+" starts a run", func() bool {
		names = slices.DeleteFunc(w.runNames(), func(name string) bool { return slices.Contains(earlier, name) })
		return len(names) > 0
	})
	wantSuccess(w.t, w.finalStatus(names[0]))
	return run{&process{place: w.place}, names[0]}
}

// idles waits for some more looks with a result.
func (w watcher) idles(times int, result v1alpha1.LookResult) {
	w.t.Helper()
	last := w.looked().LastScheduleTime
	w.eventually(w.name+" looks "+strconv.Itoa(times)+" times", func() bool {
		if now := w.looked(); !now.LastScheduleTime.Equal(last) {
			if now.Result != result {
				w.t.Fatalf("%s: %s, want %s", now.Result, now.Message, result)
			}
			last, times = now.LastScheduleTime, times-1
		}
		return times == 0
	})
}

func TestNewDataStartsTrainingAndANewChampionStartsInference(t *testing.T) {
	p := cluster(t)
	p.example("production")
	prefix := p.url + "/out"
	train, infer := watcher{p, "train"}, watcher{p, "infer"}
	for _, w := range []watcher{train, infer} {
		file := w.name + "-schedule.yaml"
		p.edit(file, `schedule: "*/5 * * * *"`, `schedule: "@every 4s"`+"\n  successfulJobsHistoryLimit: 1")
		p.edit(file, "      notify:", "      # notify:")
		p.cli("submit", file, "--params", filepath.Join(repository, "examples/production/params/prod.yaml"), "-p", "prefix="+prefix, "-p", "store="+p.store())
	}
	addData := func(name string) {
		p.exec("python", "make_data.py", "new.csv")
		_, err := transfer.Upload(t.Context(), p.dir, "new.csv", prefix+"/raw/"+name, transfer.Options{})
		testkit.Must(t, err)
	}
	jobs := func() int {
		var jobs batchv1.JobList
		testkit.Must(t, kube.List(t.Context(), &jobs, client.InNamespace(p.namespace)))
		return len(jobs.Items)
	}
	train.idles(1, v1alpha1.LookEmpty)

	// On the first day there is no champion.
	addData("monday.csv")
	first := train.nextRun()
	testkit.Equal(t, "-1.0000", first.step("compare").Values["champion"])
	testkit.Equal(t, v1alpha1.Succeeded, first.step("publish").Phase)
	predicted := infer.nextRun()
	for _, step := range []string{"prepare-clean", "prepare-split"} {
		testkit.Equal(t, "", first.step(step).Reason)
		testkit.Equal(t, v1alpha1.ReasonCached, predicted.step(step).Reason)
	}
	before, published := jobs(), p.uploaded()
	testkit.Equal(t, 100, strings.Count(published["predictions.csv"], "\n"))

	train.idles(3, v1alpha1.LookUnchanged)
	testkit.Equal(t, before, jobs())
	testkit.Equal(t, []string{first.name}, train.runNames())
	wantText(t, p.kubectl("get", "rcw"), "LAST LOOK", "no change since "+first.name+" (1 object)", "no change since "+predicted.name)

	// The same rows under another name give a model that only equals the champion.
	addData("tuesday.csv")
	second := train.nextRun(first.name)
	testkit.Equal(t, v1alpha1.Skipped, second.step("publish").Phase)
	infer.idles(2, v1alpha1.LookUnchanged)
	testkit.Equal(t, []string{predicted.name}, infer.runNames())
	testkit.Equal(t, published["champion.pkl"], p.uploaded()["champion.pkl"])

	p.cli("suspend", "train")
	p.cli("suspend", "infer")
	p.eventually("no look's pod is left", func() bool {
		var pods corev1.PodList
		testkit.Must(t, kube.List(t.Context(), &pods, client.InNamespace(p.namespace), client.HasLabels{v1alpha1.LookLabel}))
		return len(pods.Items) == 0
	})
}
