package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"
)

// The limits of a Tree.
const (
	// MaxEntries is the most entries that a Tree may have.
	MaxEntries = 1_000_000
	// MaxPath is the most bytes in a path or in a symlink's target.
	MaxPath = 4095
	// MaxPacked is the size of the largest file that may lie in a pack.
	MaxPacked = 256 << 10

	// MaxFileSize keeps the sum of a Tree's sizes within an int64.
	MaxFileSize = 8 << 40
)

// Validate checks a Tree that came from elsewhere. Writing out a valid Tree
// touches nothing outside its directory, and none of its symlinks leads there.
func (t Tree) Validate() error {
	if err := CheckCount(len(t)); err != nil {
		return err
	}
	for i, e := range t {
		if err := e.validate(); err != nil {
			return fmt.Errorf("%.200q: %w", e.Path, err)
		}
		if i > 0 && t[i-1].Path >= e.Path {
			return fmt.Errorf("%q is listed twice or out of order", e.Path)
		}
	}
	parents := t.Parents()
	for _, e := range t {
		if parents[e.Path] {
			return fmt.Errorf("%q is listed as a %s, but other paths lead through it", e.Path, e.Kind)
		}
	}
	return nil
}

// CheckCount refuses more entries than a Tree can have.
func CheckCount(entries int) error {
	if entries > MaxEntries {
		return fmt.Errorf("%d files are more than the limit of %d; put them in an archive", entries, MaxEntries)
	}
	return nil
}

func (e Entry) validate() error {
	if err := checkText("name", e.Path); err != nil {
		return err
	}
	if e.Path == "." || !fs.ValidPath(e.Path) {
		return errors.New("the path must be relative and stay inside the workspace")
	}
	switch {
	case e.Kind == File && e.Target == "":
		return e.validateFile()
	case e == Entry{Path: e.Path, Kind: Dir, Modified: e.Modified}:
		return nil
	case e == Entry{Path: e.Path, Kind: Symlink, Target: e.Target, Modified: e.Modified}:
		return e.validateTarget()
	}
	return fmt.Errorf("not a valid entry of kind %.20q", e.Kind)
}

func (e Entry) validateFile() error {
	switch {
	case !e.Digest.Valid():
		return errors.New("the digest is malformed")
	case e.Size < 0 || e.Size > MaxFileSize:
		return fmt.Errorf("the size %d is not between 0 and 8 TiB", e.Size)
	case e.Size == 0 && e.Digest != emptyDigest:
		return errors.New("the digest is not that of an empty file")
	case e.Pack == "" && e.Offset == 0:
		return nil
	case !e.Pack.Valid() || e.Offset < 0 || e.Offset > MaxFileSize || e.Size > MaxPacked:
		return errors.New("its place in a pack is malformed")
	}
	return nil
}

var emptyDigest = DigestOf(nil)

// validateTarget allows ".." only at the start of a target, where it climbs real directories.
// After a name, it could climb out of the target of another symlink, even one that a later Overlay adds.
func (e Entry) validateTarget() error {
	if err := checkText("target", e.Target); err != nil {
		return err
	}
	parts := slices.DeleteFunc(strings.Split(e.Target, "/"), func(p string) bool { return p == "" || p == "." })
	up := 0
	for up < len(parts) && parts[up] == ".." {
		up++
	}
	if strings.HasPrefix(e.Target, "/") || up > strings.Count(e.Path, "/") {
		return fmt.Errorf("the symlink points to %q, outside the workspace; use a relative link or a copy", e.Target)
	}
	if slices.Contains(parts[up:], "..") {
		return fmt.Errorf(`the symlink points to %q, but ".." may only start a target`, e.Target)
	}
	return nil
}

func checkText(what, text string) error {
	switch {
	case text == "":
		return fmt.Errorf("the %s is empty", what)
	case len(text) > MaxPath:
		return fmt.Errorf("the %s is longer than %d bytes", what, MaxPath)
	case !utf8.ValidString(text):
		return fmt.Errorf("the %s is not valid UTF-8; rename the file or put it in an archive", what)
	case strings.ContainsRune(text, 0):
		return fmt.Errorf("the %s holds a NUL byte", what)
	}
	return nil
}
