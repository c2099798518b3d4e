package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// linker rewrites the symlinks among a step's files, after its script has ended, so that each still
// leads to the same bytes once the rest of the workspace is gone.
type linker struct {
	root *os.Root
	// travels reports whether a path goes along with the links. A link to anything else becomes a copy.
	travels func(name string) bool
	// links holds the links that are being rewritten.
	links map[string]bool
	// outside and broken list the links that lead out of the workspace, and to nothing.
	outside, broken []string
	copied          int
}

// destination is where a link leads, relative to the workspace.
type destination struct {
	path            string
	outside, broken bool
}

func (l *linker) follow(name string) destination {
	target, err := filepath.EvalSymlinks(filepath.Join(l.root.Name(), name))
	if err != nil {
		return destination{broken: true}
	}
	relative, err := filepath.Rel(l.root.Name(), target)
	return destination{path: relative, outside: err != nil || !filepath.IsLocal(relative)}
}

// rewrite handles the links among found. With keepBroken, a link to nothing stays if a tree can hold it.
func (l *linker) rewrite(ctx context.Context, found []scan.Found, keepBroken bool) error {
	l.links = map[string]bool{}
	var names []string
	var destinations []destination
	for _, f := range found {
		if f.Kind() == tree.Symlink {
			l.links[f.Path], names, destinations = true, append(names, f.Path), append(destinations, l.follow(f.Path))
		}
	}
	for i, name := range names {
		if err := errors.Join(ctx.Err(), l.settleOne(name, destinations[i], keepBroken)); err != nil {
			return err
		}
	}
	return nil
}

func (l *linker) settleOne(name string, to destination, keepBroken bool) error {
	target, err := l.root.Readlink(name)
	if err != nil {
		return err
	}
	portable := tree.Tree{{Path: name, Kind: tree.Symlink, Target: target}}.Validate() == nil
	next := path.Join(path.Dir(name), target)
	travels := !to.broken && !to.outside && l.travels(to.path)
	if to.broken && portable && keepBroken {
		l.broken = append(l.broken, name)
		return nil
	}
	if travels && portable && (next == to.path || l.links[next]) {
		return nil
	}

	_ = l.root.Chmod(path.Dir(name), 0o755) // The script may have left it read-only.
	if err := l.root.Remove(name); err != nil {
		return err
	}
	if !travels {
		return l.copy(to, name, []string{path.Dir(name)})
	}
	if target, err = filepath.Rel(path.Dir(name), to.path); err != nil {
		return err
	}
	return l.root.Symlink(target, name)
}

// copy puts what lies at from under the name to, by hard links. inside lists the directories that
// are being copied, since a link may lead back into one.
func (l *linker) copy(from destination, to string, inside []string) error {
	loops := slices.ContainsFunc(inside, func(dir string) bool { return from.path == "." || strings.HasPrefix(dir+"/", from.path+"/") })
	switch {
	case from.outside:
		l.outside = append(l.outside, to)
		return nil
	case from.broken || loops:
		l.broken = append(l.broken, to)
		return nil
	}
	if l.copied++; l.copied > tree.MaxEntries {
		return errors.New("its links lead to more files than a step may pass on; put them in an archive")
	}
	info, err := l.root.Lstat(from.path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return l.root.Link(from.path, to)
	}
	children, err := fs.ReadDir(l.root.FS(), from.path)
	if err == nil {
		err = l.root.Mkdir(to, 0o777)
	}
	for i := 0; i < len(children) && err == nil; i++ {
		child := destination{path: path.Join(from.path, children[i].Name())}
		if children[i].Type() == fs.ModeSymlink {
			child = l.follow(child.path)
		}
		err = l.copy(child, path.Join(to, children[i].Name()), append(inside, from.path))
	}
	return err
}

// warnOfLinks names the links whose bytes could not be kept. field is outputs or uploads.
func (s *stepRun) warnOfLinks(l *linker, field string) {
	if len(l.outside) > 0 {
		s.warn("its %s leave out %s, since a link cannot lead outside the workspace; copy the file in if it is needed", field, list(l.outside))
	}
	if len(l.broken) > 0 {
		s.warn("its %s have no file for %s, since the link leads nowhere or in a circle; correct the link, or remove it", field, list(l.broken))
	}
}
