// Package code chooses which files of a directory are a workflow's code, and packs them for the
// trip to a pod. Laptop and cluster runs both select here, so they see the same files.
package code

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// neverCode holds the names that no ignore file can bring back, at any depth.
var neverCode = []string{".git", ".env", ".roiergasias"}

// Select returns the files and symlinks under dir that are code, as sorted, slash-separated,
// relative paths: all but what .gitignore and .roiignore files exclude, and but .git, .env,
// .roiergasias and virtualenvs. A .roiignore reads like a .gitignore, and overrules it.
func Select(dir string) ([]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	inherited, err := rulesAbove(dir)
	if err != nil {
		return nil, err
	}
	s := selector{root: root}
	if err := s.walk(".", inherited); err != nil {
		return nil, err
	}
	slices.Sort(s.files)
	return s.files, nil
}

type selector struct {
	root  *os.Root
	files []string
}

func (s *selector) walk(dir string, outer rules) error {
	here := filepath.Join(s.root.Name(), dir)
	entries, err := os.ReadDir(here)
	if err != nil {
		return fmt.Errorf("%w; if it is not code, add it to .roiignore", err)
	}
	inner, err := outer.enter(here)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		full := filepath.Join(here, entry.Name())
		if slices.Contains(neverCode, entry.Name()) || inner.ignore(full, entry.IsDir()) ||
			!entry.Type().IsRegular() && isVirtualenv(full) {
			continue
		}
		if err := s.add(path.Join(dir, entry.Name()), entry.Type(), inner); err != nil {
			return err
		}
	}
	return nil
}

func (s *selector) add(name string, kind fs.FileMode, r rules) error {
	switch kind {
	case fs.ModeDir:
		return s.walk(name, r)
	case fs.ModeSymlink:
		if err := checkLink(s.root, name); err != nil {
			return fmt.Errorf("%w; copy in what it points to, fetch that with download, or add the link to .roiignore", err)
		}
	case 0:
	default:
		return nil // Like git, pass over sockets, pipes and devices.
	}
	if len(s.files) == MaxFiles {
		return fmt.Errorf("%s holds more than %d files; add what is not code to .roiignore", s.root.Name(), MaxFiles)
	}
	s.files = append(s.files, name)
	return nil
}

func isVirtualenv(dir string) bool {
	return exists(filepath.Join(dir, "pyvenv.cfg")) || exists(filepath.Join(dir, "conda-meta"))
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// checkLink refuses a symlink that leaves root, by itself or by way of others. It may dangle.
func checkLink(root *os.Root, name string) error {
	target, err := root.Readlink(name)
	if err != nil {
		return err
	}
	if path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(name), target)) {
		return fmt.Errorf("symlink %q points to %q, outside the workflow's directory", name, target)
	}
	if _, err := root.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("symlink %q cannot be followed inside the workflow's directory: %w", name, errors.Unwrap(err))
	}
	return nil
}
