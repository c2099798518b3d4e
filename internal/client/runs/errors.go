package runs

import (
	"errors"
	"fmt"
)

// The kinds of error, for errors.Is. The message of an error does not repeat its kind.
var (
	// ErrNotFound is an unknown run, step, combination, attempt or file.
	ErrNotFound = errors.New("not found")
	// ErrBadRequest is a request that the run cannot meet, such as cancelling one that has ended.
	ErrBadRequest = errors.New("bad request")
	// ErrNothingStored is a log or a result that does not exist, or not yet.
	ErrNothingStored = errors.New("nothing stored")
	// ErrNeedsURLStore is a request for stored data of a run with a claim, or with no store.
	ErrNeedsURLStore = errors.New("needs a URL store")
	// ErrUnreachable is a cluster that does not answer.
	ErrUnreachable = errors.New("cluster unreachable")
	// ErrNotInstalled is a cluster without the CRDs.
	ErrNotInstalled = errors.New("not installed")
	// ErrForbidden is a missing permission, or credentials that the cluster refuses.
	ErrForbidden = errors.New("forbidden")
)

type kindError struct {
	kind    error
	message string
}

func (e *kindError) Error() string { return e.message }
func (e *kindError) Unwrap() error { return e.kind }

func fail(kind error, format string, args ...any) error {
	return &kindError{kind, fmt.Sprintf(format, args...)}
}
