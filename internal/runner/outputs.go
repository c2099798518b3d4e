package runner

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// made is what a script did to the files that its outputs cover.
type made struct {
	files   tree.Tree
	removed []string
	// code lists the files of the code that the outputs cover and the script did not write.
	code []string
	// unmatched lists the patterns that cover nothing, not even a removed file.
	unmatched []string
}

// scanOutputs describes the step's outputs, once its script has ended.
func (s *stepRun) scanOutputs(ctx context.Context) (m made, err error) {
	if len(s.step.Outputs) == 0 {
		return m, nil
	}
	patterns, err := tree.Compile(s.step.Outputs)
	if err != nil {
		return m, err
	}
	root, err := s.workspace.Open()
	if err != nil {
		return m, err
	}
	defer root.Close()
	found, err := scan.Find(ctx, root, patterns)
	if err != nil {
		return m, err
	}
	found = slices.DeleteFunc(found, func(f scan.Found) bool { return f.Kind() != tree.Symlink || s.untouchedCode(ctx, root, f.Path) })
	links := &linker{root: root, travels: func(name string) bool {
		return name == "." || patterns.Covers(name) && !s.untouchedCode(ctx, root, name)
	}}
	if err := links.rewrite(ctx, found, true); err != nil {
		return m, err
	}
	s.warnOfLinks(links, "outputs")

	files, _, err := s.workspace.Scan(ctx, s.step.Outputs)
	if err != nil {
		return m, err
	}
	for _, e := range s.inputs.files {
		now, present := files.Find(e.Path)
		switch {
		case present && now.Same(e) && now.Modified == e.Modified && s.inputs.isCode(e.Path):
			m.code = append(m.code, e.Path)
		case !present && !files.Has(e.Path) && patterns.Match(e.Path):
			m.removed = append(m.removed, e.Path)
		}
	}
	m.files, m.unmatched = files.Without(m.code), patterns.Unmatched()
	return m, nil
}

// untouchedCode reports whether name is a file of the code that the script has not written.
func (s *stepRun) untouchedCode(ctx context.Context, root *os.Root, name string) bool {
	e, ok := s.inputs.files.Find(name)
	if !ok || !s.inputs.isCode(name) {
		return false
	}
	if info, err := root.Lstat(name); err != nil || info.ModTime().UnixNano() != e.Modified {
		return false
	}
	// All the code has the same time, so another file of it may have been moved here.
	now, err := scan.Paths(ctx, root.Name(), []string{name}, nil)
	return err == nil && len(now) == 1 && now[0].Same(e)
}

func (s *stepRun) warnOfCoveredCode(names []string) {
	names = slices.DeleteFunc(slices.Clone(names), tree.IsPlaceholder)
	if len(names) > 0 {
		s.warn("its outputs cover %s, which it did not write: later steps get that from the code. If it is left from an earlier run, "+
			`delete it or add it to .gitignore; otherwise narrow outputs, or add "!%s" there`, list(names), names[0])
	}
}

// scanPlainFiles describes those of the paths that are regular files and can be stored.
func (s *stepRun) scanPlainFiles(ctx context.Context, paths []string) tree.Tree {
	paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		info, err := os.Lstat(filepath.Join(s.workspace.Dir(), name))
		return err != nil || !info.Mode().IsRegular() || !utf8.ValidString(name)
	})
	files, err := scan.Paths(ctx, s.workspace.Dir(), paths, nil)
	if err != nil {
		s.notice("the files that it did not declare were not stored: %v", err)
	}
	return files
}

// warnOfDroppedChanges names the files that the step started with and changed, but does not pass on.
func (s *stepRun) warnOfDroppedChanges(written []string) {
	// Someone who excludes a file from the outputs knows that it is not passed on.
	covering, err := tree.Compile(tree.Including(s.step.Outputs))
	if err != nil || !s.step.Followed {
		return
	}
	changed := notable(slices.DeleteFunc(slices.Clone(written), func(name string) bool {
		_, had := s.inputs.files.Find(name)
		return !had || covering.Covers(name)
	}))
	if len(changed) > 0 {
		s.warn("it changed %s, which its outputs do not cover, so later steps get the old version; "+
			"add the file to outputs, or change a copy", list(changed))
	}
}

// warnOfIdleExclusion finds a pattern such as !*.log that was meant for files in directories too.
func (s *stepRun) warnOfIdleExclusion(field string, patterns []string, selected tree.Tree) {
	for _, pattern := range patterns {
		name := strings.TrimSuffix(strings.TrimPrefix(pattern, "!"), "/")
		if !tree.Excludes(pattern) || strings.Contains(name, "/") {
			continue
		}
		if missed, _, _ := selected.Select([]string{"**/" + name}); len(missed) > 0 {
			s.warn(`%q in its %s applies only to the top directory, and does not leave out %s; write "!**/%s", or "!./%[4]s" if you mean that`,
				pattern, field, list(missed.Paths()), name)
		}
	}
}

// warnOfReplacedLinks finds a link to a directory that the step got as a copy, and passes on only in part.
func (s *stepRun) warnOfReplacedLinks(outputs made) {
	for _, link := range s.inputs.all {
		if link.Kind != tree.Symlink || len(outputs.files.Within(link.Path)) == 0 {
			continue
		}
		lost := func(e tree.Entry) bool {
			return !outputs.files.Has(e.Path) && !slices.Contains(outputs.removed, e.Path)
		}
		if slices.ContainsFunc(s.inputs.files.Within(link.Path), lost) {
			s.warn("it got the link %s as a directory and passes on only part of it, so later steps get only that part; "+
				"add %[1]s to its outputs", list([]string{link.Path}))
		}
	}
}
