package bucket

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

// DefaultPatience is how long Retry waits for a storage service to come back.
const DefaultPatience = 3 * time.Minute

const (
	firstPause   = 200 * time.Millisecond
	longestPause = 10 * time.Second
)

type (
	patienceKey struct{}
	noticeKey   struct{}
)

// WithPatience makes Retry give up once it has waited for d. With zero it tries once.
func WithPatience(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, d)
}

// WithNotice makes Retry call notice before each pause, with the cause in plain words. Parallel
// transfers call it from several goroutines.
func WithNotice(ctx context.Context, notice func(cause error, pause time.Duration)) context.Context {
	return context.WithValue(ctx, noticeKey{}, notice)
}

// Retry calls do until it succeeds, backing off while the storage service is unreachable, failing
// or throttling. Any other error returns at once. A provider's error comes back in plain words,
// without the object's name, and still answers to errors.Is, gcerrors.Code and IsNotFound.
func Retry(ctx context.Context, do func() error) error {
	patience, ok := ctx.Value(patienceKey{}).(time.Duration)
	if !ok {
		patience = DefaultPatience
	}
	var deadline time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := do()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !transient(err) || patience <= 0:
			return explain(err)
		case deadline.IsZero():
			deadline = time.Now().Add(patience) // From the failure: the work before it may have taken hours.
		case !time.Now().Before(deadline):
			return &finalError{fmt.Sprintf("%v; gave up after %s", explain(err), patience), err}
		}
		// The jitter keeps the pods of a sweep from coming back all at once.
		if err := wait(ctx, explain(err), min(pause/2+rand.N(pause/2), time.Until(deadline))); err != nil {
			return err
		}
	}
}

func wait(ctx context.Context, cause error, pause time.Duration) error {
	if notice, ok := ctx.Value(noticeKey{}).(func(error, time.Duration)); ok {
		notice(cause, pause)
	}
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w, while waiting because %w", context.Cause(ctx), cause)
	}
}
