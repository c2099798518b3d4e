package podspec

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// randomTemplate has lists of every kind, with shared and repeated keys, nulls, and now and then a broken entry.
func randomTemplate(r *rand.Rand) object {
	pick := func(values ...any) any { return values[r.IntN(len(values))] }
	name := func() any { return fmt.Sprint("n", r.IntN(7)) }
	some := func(fields object) object {
		for _, key := range []string{"value", "image", "env", "ports", "resources", "emptyDir", "initContainers", "volumes", "tolerations"} {
			if _, has := fields[key]; has && r.IntN(3) == 0 {
				if fields[key] = nil; r.IntN(4) > 0 {
					delete(fields, key)
				}
			}
		}
		return fields
	}
	list := func(key string, entry func() object) []any {
		items := make([]any, r.IntN(7))
		for i := range items {
			if items[i] = some(entry()); r.IntN(150) == 0 {
				items[i] = pick(nil, object{}, object{key: nil})
			}
		}
		return items
	}
	container := func() object {
		return object{
			"name": name(), "image": name(), "args": []any{name()},
			"resources": object{"limits": object{"cpu": pick("500m", int64(2), 0.5, nil)}},
			"env":       list("name", func() object { return object{"name": name(), "value": name()} }),
			"ports":     list("containerPort", func() object { return object{"containerPort": r.Int64N(5), "protocol": pick("TCP", "UDP")} }),
		}
	}
	template := podPatch(some(object{
		"containers": list("name", container), "initContainers": list("name", container),
		"volumes":     list("name", func() object { return object{"name": name(), "emptyDir": object{"sizeLimit": pick("1Gi", nil)}} }),
		"tolerations": list("key", func() object { return object{"key": name()} }),
	}))
	finalizers := []any{name(), name()}
	if r.IntN(8) == 0 {
		finalizers = []any{nil, name()}[:r.IntN(3)]
	}
	template["metadata"] = object{"finalizers": finalizers, "labels": pick(object{"a": name()}, object{"a": nil}, object{"$patch": "replace"})}
	return template
}

func TestMergingAgreesWithTheLibrary(t *testing.T) {
	fields, err := strategicpatch.NewPatchMetaFromStruct(&batchv1.JobTemplateSpec{})
	testkit.Must(t, err)
	try := func(merge func(object, object, schema) (object, error), original, patch object) object {
		merged, _ := merge(runtime.DeepCopyJSON(original), runtime.DeepCopyJSON(patch), fields)
		return merged
	}
	library := func(original, patch object, fields schema) (object, error) {
		defer func() { _ = recover() }() // It panics at some null entries, where we must give an error.
		return strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(original, patch, fields)
	}
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 1500 {
		original, patch := randomTemplate(r), randomTemplate(r)
		want, got := try(library, original, patch), try(mergeObjects, original, patch)
		if !reflect.DeepEqual(want, got) {
			t.Fatalf("%v\nwith %v\ngives %v\nwant %v", original, patch, got, want)
		}
		if want != nil {
			accepted++
		}
	}
	if accepted < 700 || accepted > 1490 {
		t.Errorf("%d of 1,500 pairs merge, so one verdict is hardly tested", accepted)
	}
}
