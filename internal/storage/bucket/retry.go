package bucket

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// DefaultRetryTimeout is how long Retry waits for a storage service to come back.
const DefaultRetryTimeout = 3 * time.Minute

const (
	firstPause = 200 * time.Millisecond
	maxPause   = 10 * time.Second
)

type (
	timeoutKey struct{}
	noticeKey  struct{}
)

// WithRetryTimeout makes Retry give up after waiting for d. With zero, it tries only once.
func WithRetryTimeout(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, timeoutKey{}, d)
}

// WithNotice makes Retry call notice before each pause, with the cause in plain words. Parallel
// transfers call it from several goroutines.
func WithNotice(ctx context.Context, notice func(cause error, pause time.Duration)) context.Context {
	return context.WithValue(ctx, noticeKey{}, notice)
}

// Retry calls do until it succeeds, backing off while the storage service is unreachable, failing
// or throttling. Any other error returns at once. A provider's error comes back in plain words,
// without the object's name, and still works with errors.Is, gcerrors.Code and IsNotFound.
func Retry(ctx context.Context, do func() error) error { return retryIf(ctx, transient, explain, do) }

func retryIf(ctx context.Context, transient func(error) bool, explain func(error) error, do func() error) error {
	timeout, ok := ctx.Value(timeoutKey{}).(time.Duration)
	if !ok {
		timeout = DefaultRetryTimeout
	}
	var deadline time.Time
	for pause := firstPause; ; pause = min(2*pause, maxPause) {
		err := do()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !transient(err) || timeout <= 0:
			return explain(err)
		case deadline.IsZero():
			deadline = time.Now().Add(timeout) // From the failure: the work before it may have taken hours.
		case !time.Now().Before(deadline):
			return outageError{&finalError{fmt.Sprintf("%v; gave up after %s", explain(err), timeout), err}}
		}
		// The jitter keeps the pods of a sweep from coming back all at once.
		if err := wait(ctx, explain(err), min(pause/2+rand.N(pause/2), time.Until(deadline))); err != nil {
			return err
		}
	}
}

type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// GaveUp reports whether Retry waited for the service for as long as it may.
func GaveUp(err error) bool { return errors.As(err, new(outageError)) }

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
