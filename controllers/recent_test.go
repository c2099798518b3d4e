package controllers

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// cacheAt is a cache that has every object at one resource version.
type cacheAt struct {
	client.Reader
	version string
}

func (c cacheAt) Get(_ context.Context, _ client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	object.SetResourceVersion(c.version)
	return nil
}

func TestOwnSavesStandInOnlyForTheVersionsThatTheyReplaced(t *testing.T) {
	at := func(version string) *v1alpha1.StepRun {
		return &v1alpha1.StepRun{ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: version}}
	}
	var saved recent[v1alpha1.StepRun, *v1alpha1.StepRun]
	saved.note(at("1"), at("2"))
	saved.note(at("2"), at("3"))
	// The last is as after a restore of etcd: the saves are forgotten by then.
	for _, c := range []struct{ cached, want string }{{"1", "3"}, {"2", "3"}, {"4", "4"}, {"1", "1"}} {
		sr, err := saved.get(t.Context(), cacheAt{version: c.cached}, client.ObjectKey{Name: "a"})
		if err != nil || sr.ResourceVersion != c.want {
			t.Fatalf("with %s in the cache: got %s and %v, want %s", c.cached, sr.ResourceVersion, err, c.want)
		}
		sr.ResourceVersion = "changed by the reconciler"
	}
}
