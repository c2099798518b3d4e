package tree

import (
	"path"
	"slices"
	"strings"
)

// maxHops is how many symlinks Linux follows in one path.
const maxHops = 40

// resolve returns the path that name leads to once every symlink is followed, if t has anything there.
func (t Tree) resolve(name string) (string, bool) {
	at, rest := ".", strings.Split(name, "/")
	for hops := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		e, _ := t.Find(next)
		if e.Kind != Symlink {
			at = next
			continue
		}
		if hops++; hops > maxHops {
			return "", false
		}
		rest = append(strings.Split(e.Target, "/"), rest...)
	}
	return at, t.Has(at)
}

// Read returns the entry that name leads to once every symlink is followed.
func (t Tree) Read(name string) (Entry, bool) {
	target, _ := t.resolve(name)
	return t.Find(target)
}

// Dangles reports whether name leads to nothing in t.
func (t Tree) Dangles(name string) bool {
	_, ok := t.resolve(name)
	return !ok
}

// Narrow is Select, but it replaces each symlink that the patterns cut off from its target with a copy of that target.
func (t Tree) Narrow(patterns []string) (selected Tree, unmatched []string, err error) {
	globs, err := Compile(patterns)
	if err != nil {
		return nil, nil, err
	}
	selected = t.matching(globs)
	var copies []Entry
	var replaced []string
	for _, e := range selected {
		if e.Kind != Symlink {
			continue
		}
		target, ok := t.resolve(e.Path)
		if ok && (selected.Dangles(e.Path) || !globs.Covers(target) && t.losesPart(selected, e.Path, target)) {
			copies, replaced = t.appendCopy(copies, target, e.Path, nil), append(replaced, e.Path)
		}
	}
	if len(replaced) > 0 {
		copies = slices.DeleteFunc(copies, func(e Entry) bool { return !globs.Covers(e.Path) })
		selected = sorted(append(selected.Without(replaced), copies...))
	}
	return selected, globs.Unmatched(), nil
}

// losesPart reports whether link leads to a directory of which only a part is selected.
// A link to a directory above itself does not count, since it cannot become a copy.
func (t Tree) losesPart(selected Tree, link, dir string) bool {
	return dir != "." && !within(link, dir) && len(selected.Within(dir)) < len(t.Within(dir))
}

// appendCopy adds the file or directory at from, under the name to. copying lists the directories
// that are being copied, since a link may lead back into one.
func (t Tree) appendCopy(copies []Entry, from, to string, copying []string) []Entry {
	if e, ok := t.Find(from); ok {
		e.Path = to
		return append(copies, e)
	}
	copying = append(copying, from)
	for _, e := range t.Within(from) {
		target, ok := t.resolve(e.Path)
		loops := target == "." || slices.ContainsFunc(copying, func(dir string) bool { return within(dir, target) })
		// Validate refuses a tree that has passed the limit.
		if ok && !loops && len(copies) <= MaxEntries {
			copies = t.appendCopy(copies, target, to+strings.TrimPrefix(e.Path, from), copying)
		}
	}
	return copies
}
