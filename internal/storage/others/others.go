// Package others counts the files that were already in a place that a directory was copied to.
// Whoever reads that place later gets them too, so uploads and fetch warn of them.
package others

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
)

const (
	// Limit is where counting stops.
	Limit = 1000
	named = 3
)

// Files are the other files.
type Files struct {
	// Names are those of the first few.
	Names []string
	// Count is at most Limit.
	Count int
}

// Add counts one more.
func (f *Files) Add(name string) {
	if f.Count++; len(f.Names) < named {
		f.Names = append(f.Names, name)
	}
}

// String gives the count and the names, as in: 2 other files ("a", "b").
func (f Files) String() string {
	names := make([]string, len(f.Names))
	for i, name := range f.Names {
		names[i] = fmt.Sprintf("%.80q", name)
	}
	list := strings.Join(names, ", ")
	switch {
	case f.Count == 1:
		return "1 other file (" + list + ")"
	case f.Count >= Limit:
		return fmt.Sprintf("at least %d other files (such as %s)", Limit, list)
	case f.Count > len(names):
		return fmt.Sprintf("%d other files (such as %s)", f.Count, list)
	}
	return fmt.Sprintf("%d other files (%s)", f.Count, list)
}

// Find counts the files in dir that are wanted, and looks only into the directories that are.
// It skips what it cannot read, and follows no symlink.
func Find(ctx context.Context, dir fs.FS, wanted func(name string, isDir bool) bool) Files {
	var found Files
	_ = fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case found.Count >= Limit || ctx.Err() != nil:
			return fs.SkipAll
		case err != nil || name == ".":
		case entry.IsDir() && !wanted(name, true):
			return fs.SkipDir
		case !entry.IsDir() && wanted(name, false):
			found.Add(name)
		}
		return nil
	})
	return found
}
