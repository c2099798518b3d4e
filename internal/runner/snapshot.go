package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// snapshot fills the directory to with hard links to the files of the checkpoint in from, as they were at
// one moment. That takes no time, so a script may replace a large file faster than it can be stored.
// It returns the symlinks that it left out. If names change meanwhile, the error is scan.ErrChanged.
func snapshot(from, to string) (leftOut []string, err error) {
	if err := errors.Join(os.RemoveAll(to), os.Mkdir(to, 0o777)); err != nil {
		return nil, err
	}
	before, err := listCheckpoint(from)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		kept := true
		switch before[name].Mode().Type() {
		case fs.ModeDir:
			err = os.Mkdir(filepath.Join(to, name), 0o777)
		case fs.ModeSymlink:
			kept, err = copyLink(from, to, name, before[name])
		default:
			err = os.Link(filepath.Join(from, name), filepath.Join(to, name))
		}
		if err != nil {
			return nil, err
		}
		if !kept {
			leftOut = append(leftOut, name)
		}
	}
	after, err := listCheckpoint(from)
	if err != nil {
		return nil, err
	}
	for name, info := range after {
		if was, ok := before[name]; !ok || !unchanged(was, info) {
			return nil, fmt.Errorf("%s: %w", name, scan.ErrChanged)
		}
	}
	if len(after) != len(before) {
		return nil, scan.ErrChanged
	}
	return leftOut, nil
}

// copyLink makes an absolute link into the checkpoint relative. It leaves out one that leads elsewhere.
func copyLink(from, to, name string, info fs.FileInfo) (kept bool, err error) {
	target, err := os.Readlink(filepath.Join(from, name))
	if err == nil && path.IsAbs(target) {
		target, err = filepath.Rel(filepath.Join(from, path.Dir(name)), target)
	}
	if err != nil {
		return false, err
	}
	if invalid := (tree.Tree{{Path: name, Kind: tree.Symlink, Target: target}}).Validate() != nil; invalid {
		return false, nil
	}
	if err := os.Symlink(target, filepath.Join(to, name)); err != nil {
		return false, err
	}
	modified := unix.NsecToTimeval(info.ModTime().UnixNano())
	_ = unix.Lutimes(filepath.Join(to, name), []unix.Timeval{modified, modified}) // Without it the link is only newer.
	return true, nil
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && (a.IsDir() || a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()))
}

// listCheckpoint leaves out *.tmp, which is where scripts write before they rename.
func listCheckpoint(dir string) (map[string]fs.FileInfo, error) {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer root.Close()
	listing := map[string]fs.FileInfo{}
	err = scan.Walk(root, func(found scan.Found) (bool, error) {
		if strings.HasSuffix(found.Path, ".tmp") || found.Kind() == "" {
			return false, nil
		}
		listing[found.Path] = found.Info
		return true, nil
	})
	return listing, err
}
