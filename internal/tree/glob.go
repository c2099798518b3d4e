package tree

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// CheckPattern reports why pattern cannot select files, if it cannot.
func CheckPattern(pattern string) error {
	switch {
	case pattern == "":
		return errors.New("a pattern is empty")
	case path.IsAbs(pattern) || slices.Contains(strings.Split(pattern, "/"), ".."):
		return fmt.Errorf("pattern %q must be relative and stay inside the workspace", pattern)
	case strings.HasPrefix(pattern, "!"):
		return fmt.Errorf(`pattern %q cannot exclude files; list what to take, or write \! for a name that starts so`, pattern)
	case !doublestar.ValidatePattern(pattern):
		return fmt.Errorf(`pattern %q is malformed; write \[ or \{ for a bracket that is part of a name`, pattern)
	}
	return nil
}

// Select returns the entries that match a pattern or lie in a directory that
// does, and the patterns that matched nothing. Patterns are doublestar globs;
// a leading "./" and a trailing "/" make no difference, and "." is everything.
func (t Tree) Select(patterns []string) (selected Tree, unmatched []string, err error) {
	globs, err := compile(patterns)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range t {
		if globs.match(e.Path) {
			selected = append(selected, e)
		}
	}
	return selected, globs.unmatched(), nil
}

type glob struct {
	written string // as the user wrote it
	pattern string
	literal bool
	matched bool
}

type globs []*glob

func compile(patterns []string) (globs, error) {
	all := make(globs, len(patterns))
	for i, written := range patterns {
		if err := CheckPattern(written); err != nil {
			return nil, err
		}
		pattern := path.Clean(written)
		if pattern == "." {
			pattern = "**"
		}
		all[i] = &glob{written: written, pattern: pattern, literal: !strings.ContainsAny(pattern, `*?[{\`)}
	}
	return all, nil
}

// match tries name against every glob that has yet to match, so that none is
// reported as unmatched only because another came first.
func (gs globs) match(name string) bool {
	found := false
	for _, g := range gs {
		if (!found || !g.matched) && g.covers(name) {
			found, g.matched = true, true
		}
	}
	return found
}

func (g *glob) covers(name string) bool {
	// A name such as "run[1].csv" also matches itself.
	if within(name, g.pattern) {
		return true
	}
	if g.literal {
		return false
	}
	for dir := range ancestors(name) {
		if doublestar.MatchUnvalidated(g.pattern, dir) {
			return true
		}
	}
	return doublestar.MatchUnvalidated(g.pattern, name)
}

// reach reports whether anything in dir could match.
func (gs globs) reach(dir string) bool {
	return slices.ContainsFunc(gs, func(g *glob) bool {
		if g.covers(dir) || within(g.pattern, dir) {
			return true
		}
		base, _ := doublestar.SplitPattern(g.pattern)
		deeper := strings.Contains(g.pattern, "**") || strings.Count(g.pattern, "/") > strings.Count(dir, "/")
		onTheWay := base == "." || strings.Contains(g.pattern, `\`) || within(dir, base)
		return !g.literal && deeper && onTheWay
	})
}

func (gs globs) unmatched() []string {
	var patterns []string
	for _, g := range gs {
		if !g.matched {
			patterns = append(patterns, g.written)
		}
	}
	return patterns
}

// within reports whether name is dir or lies in it.
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/')
}
