// Package model checks the engine against a plain model of what a user expects of files and values.
// The model is written from the docs, and shares no code with the product.
package model

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A file holds a line of text, is a link, or is the mark of a removal.
type file struct {
	text    string
	link    string // The target, as a path from the top of the workspace.
	gone    bool
	code    bool // It is code that no step has written.
	changed bool // The step that passes it on got something else, or nothing.
	written moment
}

type files map[string]file

func (f file) same(g file) bool { return f.text == g.text && f.link == g.link && f.gone == g.gone }

// A moment says which step of which run wrote a file. Code has neither.
type moment struct {
	run     int
	step    *step
	unknown bool
}

// before reports whether a step of the given run can rely on m being older than n.
func (m moment) before(n moment, run int) bool {
	switch {
	case m.unknown || n.unknown || n.step == nil:
		return false
	case m.step == nil:
		return n.run == run
	}
	return m.run < n.run || m.run == n.run && n.step.follows(m.step)
}

// undecided is what the model panics with where the docs allow more than one result.
type undecided string

func giveUpIf(open bool, why undecided) {
	if open {
		panic(why)
	}
}

var globs = map[string]*regexp.Regexp{}

// matches reports whether a pattern matches the path or a directory above it.
func matches(pattern, name string) bool {
	if globs[pattern] == nil {
		toRegexp := strings.NewReplacer("/**", "", "**/", "(.*/)?", "**", ".*", "*", "[^/]*", ".", `\.`)
		globs[pattern] = regexp.MustCompile("^" + toRegexp.Replace(pattern) + "(/|$)")
	}
	return globs[pattern].MatchString(name)
}

// covers applies a list of patterns. An exclusion wins wherever it stands, and exclusions alone start from everything.
func covers(patterns []string, name string) bool {
	included, onlyExclusions := false, len(patterns) > 0
	for _, pattern := range patterns {
		if rest, excludes := strings.CutPrefix(pattern, "!"); !excludes {
			included, onlyExclusions = included || matches(pattern, name), false
		} else if matches(rest, name) {
			return false
		}
	}
	return included || onlyExclusions
}

func (fs files) names() []string { return slices.Sorted(maps.Keys(fs)) }

// follow returns the path at which a chain of links ends.
func (fs files) follow(name string) string {
	for hops := 0; fs[name].link != ""; hops++ {
		giveUpIf(hops > len(fs), "links form a loop")
		name = fs[name].link
	}
	return name
}

// read returns what a copy of the file or directory from would put at the path to, with links followed.
func (fs files) read(from, to string) files {
	found := files{}
	from = fs.follow(from)
	for name := range fs {
		if f, ok := fs[fs.follow(name)]; ok && matches(from, name) {
			found[to+name[len(from):]] = file{text: f.text, written: f.written}
		}
	}
	return found
}

// pick returns the chosen files. A link that would lose its target becomes a copy, and a dangling link stays.
// If only a link on the way is left behind, an output link is shortened, and an input link becomes a copy.
func (fs files) pick(patterns []string, outputs bool) files {
	chosen := func(name string) bool { return covers(patterns, name) && (!outputs || !fs[name].code) }
	picked := files{}
	for name, f := range fs {
		if !chosen(name) {
			continue
		}
		end, whole := fs.follow(name), true
		for hop := name; hop != end; hop = fs[hop].link {
			whole = whole && chosen(hop)
		}
		copies := fs.read(name, name)
		if isDirectory(end) {
			inside := slices.DeleteFunc(fs.names(), func(name string) bool { return !matches(end, name) })
			taken := len(slices.DeleteFunc(slices.Clone(inside), func(name string) bool { return !chosen(name) }))
			giveUpIf(len(inside) == 0, "a link to a directory that is empty or missing")
			giveUpIf(!outputs && (chosen(end) && taken == 0 || !chosen(end) && taken == len(inside)), "empty directories decide whether a link stays")
		} else if len(copies) == 0 {
			picked[name] = f
			continue
		}
		if chosen(end) && (whole || outputs) {
			if f.link != "" && !chosen(f.link) {
				f.link = end
			}
			picked[name] = f
			continue
		}
		for at, copied := range copies {
			if copied.code = f.code; covers(patterns, at) {
				picked[at] = copied
			}
		}
	}
	return picked
}

// start returns the files that a step starts with, given what its ancestors passed on. It is false after a conflict.
func start(s *step, code files, passed map[*step]files) (files, bool) {
	offered, writers, conflicts := maps.Clone(code), map[string][]*step{}, []string{}
	for _, a := range s.ancestors {
		for name := range passed[a] {
			writers[name] = append(writers[name], a)
		}
	}
	for name, steps := range writers {
		f, conflict := join(steps, func(a *step) file { return passed[a][name] })
		if offered[name] = f; conflict {
			conflicts = append(conflicts, name)
		}
	}
	if slices.ContainsFunc(conflicts, s.reads) {
		return nil, false
	}
	maps.DeleteFunc(offered, func(_ string, f file) bool { return f.gone })
	for name := range offered {
		giveUpIf(len(conflicts) > 0 && s.reads(name) && slices.Contains(slices.Collect(maps.Values(offered.read(name, name))), file{}), "a link to a conflict")
		// The copy replaces the link, even if only a part of it was passed on. The docs do not say what should happen.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			giveUpIf(offered[dir].link != "", "a link to a directory meets its own copy")
		}
	}
	return s.narrow(offered), true
}

// join decides between the steps that pass on one path. The last change wins, and two different ones are a conflict.
func join(steps []*step, of func(*step) file) (f file, conflict bool) {
	if changes := latest(where(steps, func(s *step) bool { return of(s).changed })); len(changes) > 0 {
		if slices.ContainsFunc(changes, func(s *step) bool { return !of(s).same(of(changes[0])) }) {
			return file{}, true
		}
		steps = where(steps, func(s *step) bool { return slices.Contains(changes, s) || slices.ContainsFunc(changes, s.follows) })
	}
	steps = latest(steps)
	f = of(steps[0])
	for _, s := range steps[1:] {
		giveUpIf(!of(s).same(f), "branches differ, though neither changed the file")
		if of(s).written != f.written {
			f.written.unknown = true
		}
	}
	return f, false
}

func where(steps []*step, holds func(*step) bool) []*step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !holds(s) })
}

// latest returns the steps that none of the others follows.
func latest(steps []*step) []*step {
	return where(steps, func(a *step) bool {
		return !slices.ContainsFunc(steps, func(b *step) bool { return b.follows(a) })
	})
}

// finish returns what a script passes on, given its workspace before and after. It is false if an output matches nothing.
func finish(outputs []string, before, after files) (files, bool) {
	all := append(before.names(), after.names()...)
	for _, pattern := range outputs {
		if pattern[0] == '!' || slices.ContainsFunc(all, func(name string) bool { return matches(pattern, name) && covers(outputs, name) }) {
			continue
		}
		giveUpIf(slices.ContainsFunc(append(all, directories...), func(name string) bool { return matches(pattern, name) }) ||
			strings.HasPrefix(pattern, "l"), "an output may match only an empty directory or an excluded file")
		return nil, false
	}
	passed := after.pick(outputs, true)
	for name, f := range passed {
		got, had := before[name]
		if f.link == "" && got.link != "" {
			got, had = before.read(name, name)[name]
		}
		giveUpIf(got.code && f.same(got) && f.link == "" && f.written.step == nil, "a code file was moved away and back")
		f.changed = !had || !f.same(got)
		passed[name] = f
	}
	for name := range before {
		if _, stays := after[name]; !stays && covers(outputs, name) {
			passed[name] = file{gone: true, changed: true}
		}
	}
	return passed, true
}
