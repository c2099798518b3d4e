package backfill

import (
	"errors"
	"net/http"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan/cronspec"
	"github.com/roiergasias/roiergasias/internal/testenv"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func march(day int) time.Time { return time.Date(2024, 3, day, 0, 0, 0, 0, time.UTC) }

// fixture is a daily CronWorkflow without an operator. As a Listener, it plays the operator through onActive.
type fixture struct {
	*testing.T
	client   *kube.Client
	cron     *v1alpha1.CronWorkflow
	onActive func(*v1alpha1.Workflow)
	outages  int
}

func newFixture(t *testing.T, config *rest.Config, name string) *fixture {
	t.Parallel()
	c, err := kube.New(config, "default")
	testkit.Must(t, err)
	cron := &v1alpha1.CronWorkflow{ObjectMeta: metav1.ObjectMeta{Name: name}}
	cron.Spec.Schedule, cron.Spec.WorkflowTemplate.Spec.Steps = "@daily", []v1alpha1.Step{{Name: "a", Run: "true"}}
	_, err = c.SubmitCron(t.Context(), cron, nil)
	testkit.Must(t, err)
	return &fixture{T: t, client: c, cron: cron}
}

func (f *fixture) Unreachable(error) { f.outages++ }

func (f *fixture) Seen(t *Time) {
	if t.State == Active {
		f.onActive(t.Run.DeepCopy())
	}
}

func (f *fixture) end(wf *v1alpha1.Workflow, phase v1alpha1.Phase) {
	wf.Status.Phase = phase
	testkit.Must(f, f.client.Status().Update(f.Context(), wf))
}

func (f *fixture) plan(c *kube.Client, rerun bool) (*Backfill, error) {
	from, _ := cronspec.ParseBound("2024-03-01")
	to, _ := cronspec.ParseBound("2024-03-02")
	return Plan(f.Context(), c, f.cron, Options{From: from, To: to, Rerun: rerun}, time.Now())
}

func (f *fixture) run(c *kube.Client, want ...State) {
	f.Helper()
	b, err := f.plan(c, false)
	testkit.Must(f, err)
	testkit.Must(f, b.Run(f.Context(), 2, f))
	testkit.Equal(f, want, []State{b.Times[0].State, b.Times[1].State})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return r(req) }

func TestBackfill(t *testing.T) {
	config := testenv.Start(t)

	t.Run("a run whose creation got no answer is not created again", func(t *testing.T) {
		f, posts, flaky := newFixture(t, config, "lost"), 0, rest.CopyConfig(config)
		flaky.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(req *http.Request) (*http.Response, error) {
				response, err := next.RoundTrip(req)
				if req.Method != http.MethodPost || err != nil {
					return response, err
				}
				posts++
				return nil, errors.Join(errors.New("the connection is lost"), response.Body.Close())
			})
		})
		c, err := kube.New(flaky, "default")
		testkit.Must(t, err)
		f.onActive = func(wf *v1alpha1.Workflow) { f.end(wf, v1alpha1.Succeeded) }
		f.run(c, Succeeded, Succeeded)
		testkit.Equal(t, []int{2, 1}, []int{posts, f.outages})
	})

	t.Run("a run that is gone has succeeded only if the schedule says so", func(t *testing.T) {
		f := newFixture(t, config, "gone")
		f.onActive = func(wf *v1alpha1.Workflow) {
			cronspec.MemoryOf(f.cron).Add(march(1))
			testkit.Must(t, f.client.Status().Update(t.Context(), f.cron))
			testkit.Must(t, f.client.Delete(t.Context(), wf))
		}
		f.run(f.client, Succeeded, Failed)
		f.onActive = func(wf *v1alpha1.Workflow) { f.end(wf, v1alpha1.Failed) }
		f.run(f.client, Skipped, Failed)
		f.onActive = func(wf *v1alpha1.Workflow) { f.end(wf, v1alpha1.Succeeded) }
		f.run(f.client, Skipped, Succeeded)
	})

	t.Run("another's run of the same name is left alone", func(t *testing.T) {
		f := newFixture(t, config, "taken")
		other := cronspec.NewRun(f.cron, march(1))
		other.OwnerReferences = nil
		testkit.Must(t, f.client.Create(t.Context(), other))
		f.onActive = func(wf *v1alpha1.Workflow) { f.end(wf, v1alpha1.Succeeded) }
		f.run(f.client, Failed, Succeeded)
		testkit.Must(t, f.client.Get(t.Context(), client.ObjectKeyFromObject(other), other))
	})

	t.Run("forgotten times need a rerun", func(t *testing.T) {
		f := newFixture(t, config, "old")
		f.cron.Status.Succeeded.ForgottenUntil = &metav1.Time{Time: march(1)}
		testkit.Must(t, f.client.Status().Update(t.Context(), f.cron))
		if _, err := f.plan(f.client, false); !errors.Is(err, runs.ErrBadRequest) {
			t.Errorf("got %v", err)
		}
		b, err := f.plan(f.client, true)
		testkit.Must(t, err)
		testkit.Equal(t, 2, b.Count(Pending))
	})
}
