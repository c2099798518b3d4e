// Package tree describes a set of files as data: their paths, kinds and
// digests, without their bytes. It selects from, combines, compares and
// validates such sets, and does no I/O.
package tree

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"path"
	"slices"
	"sort"
	"strings"
)

// Kind says what an Entry is.
type Kind string

// The kinds of entry.
const (
	File    Kind = "file"
	Dir     Kind = "dir"
	Symlink Kind = "symlink"
)

// Entry is one file, symlink or empty directory.
type Entry struct {
	// Path is relative, clean and separated by slashes.
	Path       string `json:"path"`
	Kind       Kind   `json:"kind"`
	Executable bool   `json:"executable,omitempty"`
	Size       int64  `json:"size,omitempty"`
	Digest     Digest `json:"digest,omitempty"`
	// Target is where a symlink points.
	Target string `json:"target,omitempty"`
	// Modified is the modification time in nanoseconds since 1970, or 0 if it was not kept.
	// It is no part of the content: Same and Digest ignore it.
	Modified int64 `json:"modified,omitempty"`
	// Pack and Offset say where a small file's bytes lie once it is stored.
	// A file without a Pack is stored alone, under its Digest.
	Pack   Digest `json:"pack,omitempty"`
	Offset int64  `json:"offset,omitempty"`
}

// Same reports whether e and other have the same content, whatever their paths
// and wherever their bytes lie.
func (e Entry) Same(other Entry) bool {
	return e.Kind == other.Kind && e.Executable == other.Executable &&
		e.Digest == other.Digest && e.Target == other.Target
}

// Tree is a list of entries sorted by Path. Parent directories are implied, so
// a Dir entry is always an empty directory, and one set of files has one Tree.
// No function changes a Tree that it is given.
type Tree []Entry

// New sorts entries into a Tree, drops the directories that others imply, and
// validates the result.
func New(entries []Entry) (Tree, error) {
	t := sorted(slices.Clone(entries))
	parents := t.Parents()
	t = slices.DeleteFunc(t, func(e Entry) bool { return e.Kind == Dir && parents[e.Path] })
	if err := t.Validate(); err != nil {
		return nil, err
	}
	return t, nil
}

func sorted(entries []Entry) Tree {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries
}

// Find returns the entry at name.
func (t Tree) Find(name string) (Entry, bool) {
	i, ok := slices.BinarySearchFunc(t, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
	if !ok {
		return Entry{}, false
	}
	return t[i], true
}

// Within returns the entries that lie in the directory dir.
func (t Tree) Within(dir string) Tree {
	if dir == "." {
		return t
	}
	start := sort.Search(len(t), func(i int) bool { return t[i].Path >= dir+"/" })
	end := sort.Search(len(t), func(i int) bool { return t[i].Path >= dir+"0" }) // "0" follows "/".
	return t[start:end]
}

// Has reports whether name is an entry, or a directory with entries.
func (t Tree) Has(name string) bool {
	_, found := t.Find(name)
	return found || len(t.Within(name)) > 0
}

// Paths returns the path of each entry.
func (t Tree) Paths() []string {
	paths := make([]string, len(t))
	for i, e := range t {
		paths[i] = e.Path
	}
	return paths
}

// Parents returns the directories that t implies.
func (t Tree) Parents() map[string]bool {
	parents := map[string]bool{}
	for _, e := range t {
		for dir := range ancestors(e.Path) {
			if parents[dir] {
				break
			}
			parents[dir] = true
		}
	}
	return parents
}

// Size returns the total size of the files in bytes.
func (t Tree) Size() int64 {
	var size int64
	for _, e := range t {
		size += e.Size
	}
	return size
}

// Digest identifies the content of t. It ignores where the bytes lie.
func (t Tree) Digest() Digest {
	h := sha256.New()
	for _, e := range t {
		// No field can hold a NUL, so different trees never write the same bytes.
		_, _ = fmt.Fprintf(h, "%s\x00%s\x00%t\x00%s\x00%s\x00", e.Path, e.Kind, e.Executable, e.Digest, e.Target)
	}
	return Sum(h)
}

// Under returns t moved into the directory prefix.
func (t Tree) Under(prefix string) Tree {
	moved := slices.Clone(t)
	for i := range moved {
		moved[i].Path = path.Join(prefix, moved[i].Path)
	}
	return moved
}

// IsPlaceholder reports whether name is one of the files by which git keeps an empty directory.
func IsPlaceholder(name string) bool {
	return slices.Contains([]string{".gitkeep", ".keep", ".gitignore"}, path.Base(name))
}

// ancestors yields the directories above name, nearest first, without the root.
func ancestors(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := strings.LastIndexByte(name, '/'); i > 0; i = strings.LastIndexByte(name[:i], '/') {
			if !yield(name[:i]) {
				return
			}
		}
	}
}
