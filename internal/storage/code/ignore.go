package code

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/git"
	"github.com/roiergasias/roiergasias/internal/text/decode"
)

// The names of the ignore files.
const (
	gitignore = ".gitignore"
	roiignore = ".roiignore"
)

// rules are what the ignore files say of one path and, if it is a directory, of what it holds.
type rules struct {
	// git and roi are the patterns in force, outermost first.
	git, roi []*pattern
	// gitOut and roiOut are the patterns that exclude the path or a directory above it.
	gitOut, roiOut *pattern
	// explicit says that a ! pattern in .roiignore names the path or a directory above it.
	explicit bool
	// checkout is nil outside of git.
	checkout *checkout
}

// rulesAbove reads the ignore files of dir's parents in the same repository.
func rulesAbove(dir string) (rules, error) {
	chain := []string{dir}
	for top := dir; !git.IsTop(top); {
		parent := filepath.Dir(top)
		if parent == top {
			return rules{}, nil
		}
		top = parent
		chain = append(chain, top)
	}
	var r rules
	for i := len(chain) - 1; i > 0; i-- {
		var err error
		if r, err = r.enter(chain[i]); err != nil {
			return rules{}, err
		}
		if r = r.at(chain[i-1], true); r.excluded() {
			// If the repository ignores the whole directory, treat it as outside the repository.
			return rules{}, nil
		}
	}
	r.checkout = &checkout{dir: dir}
	return r, nil
}

func (r rules) excluded() bool { return r.gitOut != nil || r.roiOut != nil }

// enter adds the ignore files of dir.
func (r rules) enter(dir string) (rules, error) {
	if git.IsTop(dir) {
		// A submodule or a nested clone follows only its own .gitignore files.
		if r.gitOut != nil && r.checkout.tracks(dir) {
			r.gitOut = nil
		}
		if r.git, r.checkout = nil, nil; r.gitOut == nil {
			r.checkout = &checkout{dir: dir}
		}
	}
	fromGit, gitErr := readPatterns(dir, gitignore)
	fromRoi, roiErr := readPatterns(dir, roiignore)
	if r.excluded() {
		for _, p := range fromRoi {
			p.route = nil // Most ignored directories are never opened, so a file in one cannot be relied on to bring files back.
		}
	}
	r.git, r.roi = append(slices.Clip(r.git), fromGit...), append(slices.Clip(r.roi), fromRoi...)
	return r, errors.Join(gitErr, roiErr)
}

// at returns the rules for an entry of the directory that r is about. The path is absolute.
func (r rules) at(path string, isDir bool) rules {
	path = bytewise(path)
	negatedLater := false
	for _, p := range slices.Backward(r.roiInForce()) {
		switch {
		case !p.matches(path, isDir):
		case p.negated && (!r.excluded() || p.route != nil):
			r.gitOut, r.roiOut, r.explicit = nil, nil, true
			return r
		case p.negated:
			negatedLater = true
		case negatedLater:
			return r
		default:
			r.roiOut = p
			return r
		}
	}
	if r.excluded() {
		return r
	}
	for _, p := range slices.Backward(r.git) {
		if p.matches(path, isDir) {
			if !p.negated {
				r.gitOut = p
			}
			break
		}
	}
	return r
}

// roiInForce leaves out the patterns that came before the one that excludes the directory.
func (r rules) roiInForce() []*pattern { return r.roi[slices.Index(r.roi, r.roiOut)+1:] }

// wanted returns the entries of an excluded directory that may be code or hold some.
// If all is true, any entry may.
func (r rules) wanted(dir string) (names []string, all bool) {
	for _, p := range r.roiInForce() {
		name, every := p.next(dir)
		if every {
			return nil, true
		} else if name != "" {
			names = append(names, name)
		}
	}
	if r.roiOut == nil {
		names = append(names, r.checkout.entries(dir)...)
	}
	slices.Sort(names)
	return slices.Compact(names), false
}

func readPatterns(dir, name string) ([]*pattern, error) {
	file := filepath.Join(dir, name)
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, nil // git does not follow a symlink here.
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	// A .gitignore must mean what it means to git, which reads neither UTF-16 nor a lone carriage return.
	text := strings.TrimPrefix(string(data), "\uFEFF")
	if name == roiignore {
		if text, err = decode.Text(data); err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
	}
	var patterns []*pattern
	for line := range strings.SplitSeq(text, "\n") {
		if p, ok := parsePattern(file, strings.TrimSuffix(line, "\r")); ok {
			patterns = append(patterns, p)
		}
	}
	return patterns, nil
}
