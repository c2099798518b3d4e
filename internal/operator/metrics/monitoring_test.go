package metrics

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
	"sigs.k8s.io/yaml"
)

const root = "../../../"

type rule struct {
	Record string `json:"record,omitempty"`
	Expr   string `json:"expr"`
}

type ruleGroup struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type ruleFile struct {
	Groups []ruleGroup `json:"groups"`
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	var resource struct{ Spec json.RawMessage }
	readYAML(t, "config/monitoring/alerts.yaml", &resource)
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	promtool(t, dir, resource.Spec, "check", "rules", "rules.yaml")
	promtool(t, dir, resource.Spec, "test", "rules", "alerts_test.yaml")
}

func TestDashboardQueriesParse(t *testing.T) {
	promtool(t, t.TempDir(), ruleFile{[]ruleGroup{{"dashboard", dashboardQueries(t)}}}, "check", "rules", "rules.yaml")
}

func TestEveryMetricThatWeNameExists(t *testing.T) {
	var alerts struct{ Spec ruleFile }
	readYAML(t, "config/monitoring/alerts.yaml", &alerts)
	queries := append(dashboardQueries(t), alerts.Spec.Groups[0].Rules...)

	served := servedSeries(t)
	// A word with an underscore is a metric, unless it is called as a function.
	word := regexp.MustCompile(`([a-z]+_[a-z_]+)(\(?)`)
	for _, query := range queries {
		named := 0
		for _, match := range word.FindAllStringSubmatch(query.Expr, -1) {
			if match[2] == "(" {
				continue
			}
			named++
			if !served[match[1]] {
				t.Errorf("the operator has no metric %s, which this names: %s", match[1], query.Expr)
			}
		}
		if named == 0 {
			t.Errorf("found no metric in %q", query.Expr)
		}
	}
}

func dashboardQueries(t *testing.T) []rule {
	t.Helper()
	var dashboard struct{ Panels []struct{ Targets []rule } }
	readYAML(t, "config/monitoring/dashboard.json", &dashboard)
	var queries []rule
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, rule{Record: "query", Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "5m")})
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no query")
	}
	return queries
}

// servedSeries returns the names of the series of an operator that has reconciled once.
func servedSeries(t *testing.T) map[string]bool {
	t.Helper()
	startAtZero()
	reconcileOnce(t)
	ours := prometheus.NewRegistry()
	ours.MustRegister(collectorOver(t))
	families, err := prometheus.Gatherers{ctrlmetrics.Registry, ours}.Gather()
	if err != nil {
		t.Fatal(err)
	}
	served := map[string]bool{}
	for _, family := range families {
		suffixes := []string{""}
		if family.GetType() == dto.MetricType_HISTOGRAM {
			suffixes = []string{"_bucket", "_count", "_sum"}
		}
		for _, suffix := range suffixes {
			served[family.GetName()+suffix] = true
		}
	}
	return served
}

// reconcileOnce makes controller-runtime's own metrics appear.
func reconcileOnce(t *testing.T) {
	t.Helper()
	ctx, done := context.WithCancel(t.Context())
	defer done()
	c, err := controller.NewUnmanaged("test", controller.Options{
		SkipNameValidation: new(true),
		Reconciler: reconcile.Func(func(context.Context, reconcile.Request) (reconcile.Result, error) {
			done()
			return reconcile.Result{}, nil
		}),
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Watch(source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		q.Add(reconcile.Request{})
		return nil
	})); err != nil {
		t.Fatal(err)
	}
	if err := c.Start(ctx); err != nil {
		t.Fatal(err)
	}
}

// promtool runs in dir, with the given rules as rules.yaml.
func promtool(t *testing.T, dir string, rules any, args ...string) {
	t.Helper()
	if out, err := exec.Command(root+"hack/tool", "promtool").CombinedOutput(); err != nil {
		t.Fatalf("install promtool: %v\n%s", err, out)
	}
	program, err := filepath.Abs(root + "bin/promtool")
	if err != nil {
		t.Fatal(err)
	}
	text, err := yaml.Marshal(rules)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "rules.yaml"), text, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

func readYAML(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(root + path)
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(text, into); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
}
