package scan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// Walk calls visit for everything in root, in no fixed order, and enters the
// directories for which it returns true. visit may remove what it is given.
func Walk(root *os.Root, visit func(Found) (enter bool, err error)) error {
	return walk(root, ".", visit)
}

func walk(dir *os.Root, name string, visit func(Found) (bool, error)) error {
	children, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	for _, child := range children {
		info, err := child.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return fmt.Errorf("reading %s: %w", name, err)
		}
		found := Found{Path: path.Join(name, child.Name()), Info: info}
		enter, err := visit(found)
		if err == nil && enter && info.IsDir() {
			err = walkInto(dir, found, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func walkInto(parent *os.Root, found Found, visit func(Found) (bool, error)) error {
	dir, err := parent.OpenRoot(path.Base(found.Path))
	if err != nil {
		return fmt.Errorf("reading %s: %w", found.Path, err)
	}
	defer dir.Close()
	return walk(dir, found.Path, visit)
}

// Cursor keeps one directory of a root open. An os.Root opens every directory
// on the way to each file, which would be most of the cost of many small files.
// A Cursor is for one goroutine.
type Cursor struct {
	root, dir *os.Root
	name      string
}

// NewCursor returns a Cursor in root, which it never closes.
func NewCursor(root *os.Root) *Cursor { return &Cursor{root: root} }

// Parent returns the directory that holds name, open until the next call, and
// name's last element.
func (c *Cursor) Parent(name string) (dir *os.Root, base string, err error) {
	parent, base := path.Split(name)
	if parent == "" {
		return c.root, base, nil
	}
	if parent != c.name {
		c.Close()
		if c.dir, err = c.root.OpenRoot(parent); err != nil {
			return nil, "", err
		}
		c.name = parent
	}
	return c.dir, base, nil
}

// Open opens a file for reading.
func (c *Cursor) Open(name string) (*os.File, error) {
	dir, base, err := c.Parent(name)
	if err != nil {
		return nil, err
	}
	// Without O_NONBLOCK, a pipe that has taken the file's place would block for ever.
	return dir.OpenFile(base, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Close releases the open directory.
func (c *Cursor) Close() {
	if c.dir != nil {
		_ = c.dir.Close()
	}
	c.dir, c.name = nil, ""
}
