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

// Error is an error of one of these kinds. Its message is one line: the cause, then the advice.
type Error struct {
	Kind error
	// Cause says what is wrong. Advice says what to do about it, and may be empty.
	Cause, Advice string
}

// Errorf returns an Error of a kind, with a formatted cause.
func Errorf(kind error, format string, args ...any) *Error {
	return &Error{Kind: kind, Cause: fmt.Sprintf(format, args...)}
}

// WithAdvice returns a copy of the error with a formatted advice.
func (e *Error) WithAdvice(format string, args ...any) *Error {
	changed := *e
	changed.Advice = fmt.Sprintf(format, args...)
	return &changed
}

func (e *Error) Error() string {
	if e.Advice == "" {
		return e.Cause
	}
	return e.Cause + "; " + e.Advice
}

func (e *Error) Unwrap() error { return e.Kind }
