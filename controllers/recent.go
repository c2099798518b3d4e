package controllers

import (
	"context"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// recent holds the objects whose status was just saved, until the cache has caught up. A reconcile that started
// from the older version would waste requests and end in a conflict. This is only an optimisation: it may be lost.
type recent[T any, P interface {
	*T
	client.Object
	DeepCopy() *T
}] struct {
	// saves has a save[T] for each key. An object is never reconciled twice at the same time.
	saves sync.Map
}

type save[T any] struct {
	// replaced are the resource versions that are known to be older than object.
	replaced []string
	object   *T
}

// get reads an object from the cache, unless that is behind our own saves.
func (r *recent[T, P]) get(ctx context.Context, cache client.Reader, key client.ObjectKey) (*T, error) {
	object := new(T)
	err := cache.Get(ctx, key, P(object))
	if last := r.last(key); err == nil && slices.Contains(last.replaced, P(object).GetResourceVersion()) {
		return P(last.object).DeepCopy(), nil
	}
	r.saves.Delete(key)
	return object, err
}

// note remembers a save. The reconcile that its watch event triggers forgets it again.
func (r *recent[T, P]) note(before, after P) {
	if version := before.GetResourceVersion(); version != after.GetResourceVersion() {
		key := client.ObjectKeyFromObject(after)
		r.saves.Store(key, save[T]{append(r.last(key).replaced, version), after.DeepCopy()})
	}
}

func (r *recent[T, P]) last(key client.ObjectKey) save[T] {
	value, _ := r.saves.Load(key)
	last, _ := value.(save[T])
	return last
}
