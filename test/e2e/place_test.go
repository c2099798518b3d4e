//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const (
	busybox = "localhost:5000/library/busybox:latest"
	// patience is generous, since it is spent only when a test fails.
	patience = 4 * time.Minute
)

// place is a project's directory, and the laptop or the namespace in which its workflows run.
type place struct {
	t   *testing.T
	dir string
	// namespace is empty on the laptop.
	namespace string
	// url is a prefix of the test's own; workflows upload under url/out.
	url  string
	runs int
}

func inBothPlaces(t *testing.T, test func(*testing.T, *place)) {
	t.Parallel()
	t.Run("laptop", func(t *testing.T) { test(t, laptop(t)) })
	t.Run("cluster", func(t *testing.T) { test(t, cluster(t)) })
}

func laptop(t *testing.T) *place {
	t.Parallel()
	return &place{t: t, dir: t.TempDir(), url: "file://" + t.TempDir()}
}

func cluster(t *testing.T) *place {
	t.Parallel()
	return clusterAlone(t)
}

func clusterAlone(t *testing.T) *place {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "e2e-"}}
	testkit.Must(t, kube.Create(t.Context(), namespace))
	p := &place{t: t, dir: t.TempDir(), namespace: namespace.Name, url: "s3://test/" + namespace.Name}
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		if t.Failed() {
			p.logState(ctx)
		}
		testkit.Must(t, kube.Delete(ctx, namespace))
		deleteObjects(ctx, t, p.url)
	})
	var secret corev1.Secret
	testkit.Must(t, kube.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "s3-credentials"}, &secret))
	secret.ObjectMeta = metav1.ObjectMeta{Namespace: p.namespace, Name: secret.Name}
	testkit.Must(t, kube.Create(t.Context(), &secret))
	p.eventually("the service account exists", func() bool {
		return kube.Get(t.Context(), p.key("default"), &corev1.ServiceAccount{}) == nil
	})
	return p
}

func (p *place) onCluster() bool { return p.namespace != "" }

func (p *place) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.namespace, Name: name}
}

func (p *place) logState(ctx context.Context) {
	for _, args := range [][]string{
		{"get", "rwf,stepruns,jobs,pods", "-o", "wide"},
		{"get", "events", "--field-selector", "type=Warning"},
		{"logs", "-l", "roiergasias.io/workflow", "--prefix", "--tail", "15"},
	} {
		out, _ := p.command(ctx, "kubectl", append(args, "-n", p.namespace)...).CombinedOutput()
		p.t.Logf("kubectl %s\n%s", strings.Join(args, " "), out)
	}
}

// deleteObjects removes the objects under a URL, and returns how many there were.
func deleteObjects(ctx context.Context, t *testing.T, url string) (deleted int) {
	b, err := bucket.Open(ctx, url, nil)
	testkit.Must(t, err)
	defer b.Close()
	objects, listErr := b.List(nil).All(ctx)
	for object := range objects {
		testkit.Must(t, b.Delete(ctx, object.Key))
		deleted++
	}
	testkit.Must(t, listErr())
	return deleted
}

func (p *place) eventually(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain until %s", what)
		}
	}
}

func (p *place) write(name, text string) {
	p.t.Helper()
	name = filepath.Join(p.dir, name)
	testkit.Must(p.t, os.MkdirAll(filepath.Dir(name), 0o755))
	testkit.Must(p.t, os.WriteFile(name, []byte(text), 0o644))
}

func (p *place) edit(name, old, replacement string) {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	testkit.Must(p.t, err)
	if !strings.Contains(string(text), old) {
		p.t.Fatalf("%s does not hold %q", name, old)
	}
	p.write(name, strings.ReplaceAll(string(text), old, replacement))
}

// workflow writes workflow.yaml from the fields of a spec, with OUT standing for a URL to upload
// under. It adds the busybox image and the test's store, unless the spec has its own.
func (p *place) workflow(spec string) {
	p.t.Helper()
	spec = "\n" + strings.ReplaceAll(spec, "OUT/", p.url+"/out/")
	if !strings.Contains(spec, "\nimage:") {
		spec = "\nimage: " + busybox + spec
	}
	if !strings.Contains(spec, "\nstore:") {
		spec = fmt.Sprintf("\nstore: {url: %q, secretName: s3-credentials}%s", p.store(), spec)
	}
	p.write("workflow.yaml", "apiVersion: roiergasias.io/v1alpha1\nkind: Workflow\nmetadata: {name: flow}\nspec:"+
		strings.ReplaceAll(spec, "\n", "\n  ")+"\n")
}

// store is named in a laptop's workflows too, which must ignore it.
func (p *place) store() string {
	if p.onCluster() {
		return p.url + "/store"
	}
	return "s3://test/unused"
}

// example copies an example's files, and gives it the test's store so that no earlier cache counts.
func (p *place) example(name string) {
	p.t.Helper()
	files, err := filepath.Glob(filepath.Join(repository, "examples", name, "*"))
	testkit.Must(p.t, err)
	for _, file := range files {
		if extension := filepath.Ext(file); extension == ".py" || extension == ".yaml" {
			text, err := os.ReadFile(file)
			testkit.Must(p.t, err)
			p.write(filepath.Base(file), strings.ReplaceAll(string(text), "s3://test/runs", p.store()))
		}
	}
}

// uploaded returns the texts that workflows uploaded, by name.
func (p *place) uploaded() map[string]string {
	p.t.Helper()
	dir, files := p.t.TempDir(), map[string]string{}
	if _, err := transfer.Download(p.t.Context(), dir, p.url+"/out/", ".", transfer.Options{}); err != nil {
		p.t.Log(err) // There may be none.
	}
	testkit.Must(p.t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(text)
		return err
	}))
	return files
}
