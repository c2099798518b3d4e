//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// seenRuns is what a watch has seen of all the runs of a namespace, also of those that were deleted at once.
type seenRuns struct {
	// times counts the runs for each scheduled time, and printed holds what their steps got as that time.
	times      map[string]int
	printed    map[string]string
	mostActive int
}

// watchRuns watches until stop is called.
func (p *place) watchRuns() (stop func() seenRuns) {
	watcher, err := kube.Watch(p.t.Context(), &v1alpha1.WorkflowList{}, client.InNamespace(p.namespace))
	testkit.Must(p.t, err)
	result := make(chan seenRuns, 1)
	go func() {
		seen, known, active := seenRuns{times: map[string]int{}, printed: map[string]string{}}, map[types.UID]bool{}, map[types.UID]bool{}
		for event := range watcher.ResultChan() {
			wf, ok := event.Object.(*v1alpha1.Workflow)
			if !ok {
				continue
			}
			at := wf.Annotations[v1alpha1.ScheduledTimeAnnotation]
			if !known[wf.UID] {
				known[wf.UID], active[wf.UID] = true, true
				seen.times[at]++
			}
			if wf.Status.Phase.Final() {
				delete(active, wf.UID)
				seen.printed[at] = wf.Status.Steps[0].Values["at"]
			}
			seen.mostActive = max(seen.mostActive, len(active))
		}
		result <- seen
	}()
	return func() seenRuns { watcher.Stop(); return <-result }
}

func TestBackfillRunsTenDaysOnceThoughItIsKilled(t *testing.T) {
	p := cluster(t)
	p.write("day.sh", `echo "at=$1" >> "$ROI_VALUES"`)
	p.write("cron.yaml", `
apiVersion: roiergasias.io/v1alpha1
kind: CronWorkflow
metadata: {name: nightly}
spec:
  schedule: "0 5 * * *"
  timeZone: Europe/Athens
  suspend: true
  concurrencyPolicy: Replace
  successfulJobsHistoryLimit: 0
  workflowTemplate:
    spec:
      image: `+busybox+`
      ttlAfterFinished: "0"
      steps: [{name: day, run: "sh day.sh ${{ run.scheduledTime }}"}]`)
	p.kubectl("create", "rolebinding", "ada", "--clusterrole", "edit", "--user", "ada")
	p.cli("submit", "cron.yaml", "--as", "ada")
	stop := p.watchRuns()
	backfill := []string{"backfill", "nightly", "--from", "2024-03-26", "--to", "2024-04-04", "--as", "ada"}

	first := p.spawn("roiergasias", append(backfill, "-n", p.namespace)...)
	first.until("a fourth run starts", func() bool { return strings.Count(first.output(), " started ") > 3 })
	testkit.Must(t, first.cmd.Process.Kill())
	p.write("more.txt", "The schedule is submitted again, with other code.")
	p.cli("submit", "cron.yaml", "--as", "ada")
	wantText(t, p.cli(backfill...), "has 10 times", "had succeeded before", "Done: ")

	p.eventually("the runs and their old code are gone", func() bool {
		return p.kubectl("get", "rwf", "-o", "name") == "" && strings.Count(p.kubectl("get", "configmaps", "-o", "name"), "roiergasias-code-") == 1
	})
	wantText(t, p.cli(backfill...), "10 had succeeded before", "nothing to run")
	seen := stop()
	if len(seen.times) != 10 || seen.mostActive != 3 {
		t.Errorf("up to %d at once, for the times %v", seen.mostActive, seen.times)
	}
	// Summer time starts on 31 March.
	for day := range strings.FieldsSeq("03-26T03 03-27T03 03-28T03 03-29T03 03-30T03 03-31T02 04-01T02 04-02T02 04-03T02 04-04T02") {
		if at := fmt.Sprintf("2024-%s:00:00Z", day); seen.times[at] != 1 || seen.printed[at] != at {
			t.Errorf("%s ran %d times, and its step got %q", at, seen.times[at], seen.printed[at])
		}
	}
}
