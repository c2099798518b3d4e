package code

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// rules are the patterns in force in one directory, outermost first.
type rules struct{ git, roi []pattern }

// rulesAbove reads the ignore files of dir's parents in the same repository.
func rulesAbove(dir string) (rules, error) {
	chain := []string{dir}
	for top := dir; !isRepository(top); {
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
		if r.ignore(chain[i-1], true) {
			// A directory that its repository ignores is no part of it, and still has code.
			return rules{}, nil
		}
	}
	return r, nil
}

func isRepository(dir string) bool { return exists(filepath.Join(dir, ".git")) }

// enter adds the ignore files of dir.
func (r rules) enter(dir string) (rules, error) {
	if isRepository(dir) {
		r.git = nil // A submodule or a nested clone answers only to its own.
	}
	git, gitErr := readPatterns(dir, ".gitignore")
	roi, roiErr := readPatterns(dir, ".roiignore")
	return rules{append(slices.Clip(r.git), git...), append(slices.Clip(r.roi), roi...)}, errors.Join(gitErr, roiErr)
}

// ignore reports whether the last pattern to match the absolute path excludes it.
func (r rules) ignore(path string, isDir bool) bool {
	path = bytewise(path)
	for _, patterns := range [][]pattern{r.roi, r.git} {
		for _, p := range slices.Backward(patterns) {
			if p.matches(path, isDir) {
				return !p.negated
			}
		}
	}
	return false
}

func readPatterns(dir, name string) ([]pattern, error) {
	file := filepath.Join(dir, name)
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, nil // git does not follow a symlink here.
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	base := bytewise(strings.TrimSuffix(dir, "/") + "/")
	var patterns []pattern
	for line := range strings.SplitSeq(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
		if p, ok := parsePattern(base, strings.TrimSuffix(line, "\r")); ok {
			patterns = append(patterns, p)
		}
	}
	return patterns, nil
}
