//go:build faults

package faults

import (
	"maps"
	"slices"
	"time"

	"gocloud.dev/blob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// checkDeletion deletes the runs, and then neither the namespace nor, after gc, the store may hold anything of them.
func (r *round) checkDeletion() {
	r.must(r.api.DeleteAllOf(r.ctx, &v1alpha1.Workflow{}, client.InNamespace(r.namespace)))
	ours := v1alpha1.GroupVersion.String()
	var left []string
	gone := r.holdsInTime(func() bool {
		r.sleep(time.Second)
		left = slices.Concat(r.names(ours, "Workflow"), r.names(ours, "StepRun"), r.names("batch/v1", "Job"),
			r.names("v1", "Pod"), r.names("v1", "ConfigMap"), r.names("v1", "Service"))
		return slices.Equal(left, []string{"ConfigMap/kube-root-ca.crt"})
	})
	if !gone {
		r.Errorf("deleting the runs left %q", left)
	}
	_, err := r.run("bin/roiergasias", "gc", "--namespace", r.namespace, "--store", storeURL(r.namespace), "--older-than", "0")
	r.must(err)
	if left := r.objects("store/v1/"); len(left) > 0 {
		r.Errorf("gc left %q", slices.Sorted(maps.Keys(left)))
	}
}

func (r *round) names(apiVersion, kind string) (names []string) {
	list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: kind + "List"}}
	r.must(r.api.List(r.ctx, &list, client.InNamespace(r.namespace)))
	for _, item := range list.Items {
		names = append(names, kind+"/"+item.Name)
	}
	return names
}

// objects returns when each object under a prefix of the round's bucket was written.
func (r *round) objects(prefix string) map[string]time.Time {
	times := map[string]time.Time{}
	objects, listErr := r.bucket.List(&blob.ListOptions{Prefix: prefix}).All(r.ctx)
	for object := range objects {
		times[object.Key] = object.ModTime
	}
	r.must(listErr())
	return times
}
