package store

import (
	"errors"
	"fmt"

	"github.com/roiergasias/roiergasias/internal/text/clip"
)

var (
	// ErrNotFound means that there is no such run, result, log, checkpoint or cache entry.
	ErrNotFound = errors.New("not found")
	// ErrNewerFormat means that a later release wrote what was read.
	ErrNewerFormat = errors.New("written by a newer release of Roiergasias; upgrade to read it")
	// ErrDamaged matches every DamagedError, and a record that cannot be decoded.
	ErrDamaged = errors.New("damaged")
)

// DamagedError means that stored content was deleted or altered. Storing the
// same content again fixes it.
type DamagedError struct {
	// Store and Key say where the content should be.
	Store, Key string
	// Path is the file that needs it, or empty for a manifest.
	Path string
	// Missing is true if it was deleted, and false if it was altered.
	Missing bool
}

func (e *DamagedError) Error() string {
	what, problem := "a list of files", "was altered in"
	if e.Path != "" {
		what = fmt.Sprintf("file %q", e.Path)
	}
	if e.Missing {
		problem = "is missing from"
	}
	return fmt.Sprintf("%s %s store %s (%s); run the step that made it again", what, problem, e.Store, e.Key)
}

// Is makes e match ErrDamaged.
func (e *DamagedError) Is(target error) bool { return target == ErrDamaged }

// ExistsError means that Extract would have overwritten something.
type ExistsError struct {
	Dir   string
	Paths []string
}

func (e *ExistsError) Error() string {
	return fmt.Sprintf("would overwrite %s in %s", clip.List(e.Paths, 3), e.Dir)
}
