package kube

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/storage/store"
)

// buckets keeps the stores of cluster runs open, one for each URL.
type buckets struct {
	mu   sync.Mutex
	open map[string]*store.Store
}

// storeOf opens a run's store. what names the data for error messages, such as "outputs".
func (b *buckets) storeOf(ctx context.Context, run *runs.Run, what string) (*store.Store, error) {
	spec := run.Workflow.Spec.Store
	switch {
	case spec == nil || (spec.URL == "" && spec.ClaimName == ""):
		return nil, runs.Errorf(runs.ErrNeedsURLStore, "run %s has no store, and reading its %s needs a URL store", run.Workflow.Name, what).
			WithAdvice("set spec.store.url")
	case spec.URL == "":
		return nil, runs.Errorf(runs.ErrNeedsURLStore, "run %s keeps its %s in the claim %q, which only pods can reach", run.Workflow.Name, what, spec.ClaimName).
			WithAdvice("this needs a URL store in spec.store.url")
	}
	if s := b.remember(spec.URL, nil); s != nil {
		return s, nil
	}
	s, err := store.Open(runs.WithStoreTimeout(ctx), spec.URL, nil)
	if errors.Is(err, store.ErrNewerFormat) || errors.Is(err, context.Canceled) {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%w; this machine reads the store with your own credentials and endpoint, not with the run's Secret", err)
	}
	return b.remember(spec.URL, s), nil
}

// remember returns the store that is already open at a URL. If there is none, it keeps and returns s.
func (b *buckets) remember(url string, s *store.Store) *store.Store {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch known := b.open[url]; {
	case s == nil:
		return known
	case known != nil:
		_ = s.Close()
		return known
	case b.open == nil:
		b.open = map[string]*store.Store{}
	}
	b.open[url] = s
	return s
}

func (b *buckets) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	var err error
	for _, s := range b.open {
		err = errors.Join(err, s.Close())
	}
	b.open = nil
	return err
}
