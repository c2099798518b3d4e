package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/badutf8"
)

// maxUndeclared is how many undeclared files a result names, for the hints of later failures.
const maxUndeclared = 50

// maxRescued is how many undeclared files are stored when a step misspelled an output or an upload.
const maxRescued = 1000

var errNoOutput = errors.New("wrote nothing that matches")

// substitutedValue finds the NAME in echo "NAME=$(COMMAND)".
var substitutedValue = regexp.MustCompile(`\becho +"?([^\s"'=]+)="?\$\(`)

// collect reads the values and stores the outputs of a script that succeeded.
func (s *stepRun) collect(ctx context.Context) error {
	before := len(s.warnings.all())
	if s.leftovers && len(s.step.Outputs)+len(s.step.Upload) > 0 {
		s.warn("its script ended while a program was still running in the background, and that program was stopped; " +
			"end the script with wait if the program writes its files, or else with kill and wait")
	}
	s.warnOfOOMKill()
	if !s.follows() {
		s.takeValues()
	}
	outputs, err := s.scanOutputs(ctx)
	if err != nil {
		return fmt.Errorf("could not pass on its outputs: %w", err)
	}
	if !s.follows() { // Often rank 0 alone writes such a file.
		s.warnOfCoveredCode(outputs.code)
	}
	s.warnOfReplacedLinks(outputs)
	s.result.Removed, s.result.Unchanged = outputs.removed, s.inputs.unchanged(outputs.files)
	s.warnOfIdleExclusion("outputs", s.step.Outputs, outputs.files)

	undeclared, _ := s.workspace.Undeclared(ctx, outputs.files) // An error costs only hints and warnings.
	written, downloaded := s.splitDownloads(undeclared)
	s.warnOfDroppedChanges(written)
	s.undeclared, s.scriptWarnings = notable(written), s.warnings.all()[before:]
	s.result.Undeclared, s.result.Downloaded = fewShown(s.undeclared), fewShown(notable(downloaded))
	if s.link != nil {
		s.unmatched = outputs.unmatched // Another rank may have written them.
		s.tellUnmatched()
	} else if err := s.checkMatched(outputs.unmatched); err != nil {
		return err
	}
	if s.stored == nil && s.step == &s.work.Steps[len(s.work.Steps)-1] {
		return nil // Nobody can read them.
	}
	s.result.Outputs, s.outputs, err = s.passing.Put(ctx, s.workspace.Dir(), outputs.files, s.meter("storing outputs"))
	if err != nil {
		return fmt.Errorf("could not store its outputs: %w", err)
	}
	return nil
}

// checkMatched fails a step that has outputs which cover nothing.
func (s *stepRun) checkMatched(unmatched []string) error {
	if len(unmatched) == 0 {
		return nil
	}
	err := fmt.Errorf("%w its output %s", errNoOutput, list(quoted(unmatched)))
	if len(s.result.Undeclared) > 0 {
		err = fmt.Errorf("%w; it wrote %s", err, list(s.result.Undeclared))
	}
	return err
}

// takeValues puts what the script wrote to $ROI_VALUES into the result.
func (s *stepRun) takeValues() {
	w := s.readValues()
	s.result.BadValues = w.bad
	switch {
	case w.badLines == 1:
		s.warn("%s; this fails only a step that reads the value", w.firstProblem)
	case w.badLines > 1:
		s.warn("%s; %d lines were ignored in all, which fails only a step that reads their values", w.firstProblem, w.badLines)
	}
	for _, match := range substitutedValue.FindAllStringSubmatch(s.step.Script, -1) {
		if value, written := w.values[match[1]]; written && value == "" {
			s.warn("its value %s is empty, and a command that fails inside echo's $(...) does not fail the script; "+
				"set a variable on a line of its own first, and echo that", match[1])
		}
	}
}

// splitDownloads separates the files that the script wrote from those that were downloaded.
func (s *stepRun) splitDownloads(paths []string) (written, downloaded []string) {
	for _, name := range paths {
		if s.downloaded[name] {
			downloaded = append(downloaded, name)
		} else {
			written = append(written, name)
		}
	}
	return written, downloaded
}

// saveUnfinished stores the values and the outputs of a script that gave no result, for people to look at.
// If the script succeeded and a declared file is missing, the name may be a typo, so its other files are stored too.
func (s *stepRun) saveUnfinished(ctx context.Context, cause error) {
	var rescue []string
	if errors.Is(cause, errNoOutput) || errors.Is(cause, errNoUpload) {
		rescue = s.undeclared[:min(len(s.undeclared), maxRescued)]
	}
	if s.stored == nil || len(s.result.Values)+len(s.step.Outputs)+len(s.step.Download)+len(rescue) == 0 && s.result.Attempt <= 1 {
		return
	}
	left := store.Result{Values: s.result.Values, Series: s.result.Series, Places: s.result.Places, Attempt: s.result.Attempt, Started: s.result.Started}
	left.Provenance, left.After = s.result.Provenance, s.lineage.parents()
	// The values go first, since a pod that is told to stop may have no time for the files.
	err := s.stored.SaveUnfinished(ctx, s.id, left)
	var outputs made
	if err == nil {
		outputs, err = s.scanOutputs(ctx)
	}
	if err == nil && len(rescue) > 0 {
		outputs.files = tree.Overlay(outputs.files, s.scanPlainFiles(ctx, rescue))
	}
	if err == nil && len(outputs.files) > 0 {
		if left.Outputs, _, err = s.stored.Put(ctx, s.workspace.Dir(), outputs.files, s.meter("storing what it left")); err == nil {
			err = s.stored.SaveUnfinished(ctx, s.id, left)
		}
	}
	if err == nil && s.link != nil {
		err = s.addWhatRanksLeft(ctx, left)
	}
	if err != nil {
		s.notice("what it left was not stored: %v", err)
	}
}

// notable puts first the files that a user most likely meant to pass on: those nearest the top.
func notable(paths []string) []string {
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path, "__pycache__/") })
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	return paths
}

func fewShown(paths []string) (shown []string) {
	for _, path := range paths[:min(len(paths), maxUndeclared)] {
		shown = append(shown, badutf8.Show(path))
	}
	return shown
}

func (s *stepRun) commit(ctx context.Context) error {
	s.stamp()
	if s.stored == nil {
		return nil
	}
	s.result.Warnings, s.result.After = s.warnings.all(), s.lineage.parents()
	standing, err := s.stored.Commit(ctx, s.id, s.result)
	if err == nil && !s.step.Legacy {
		err = s.adopt(ctx, standing)
	}
	if err != nil {
		return fmt.Errorf("could not store its result: %w", err)
	}
	s.checkpoint.drop(ctx)
	s.checkpoint, s.committed = nil, true
	return nil
}

// stamp records that the step ends now.
func (s *stepRun) stamp() {
	s.result.Finished = time.Now()
	if !s.scriptEnd.IsZero() {
		s.result.Storing = s.result.Finished.Sub(s.scriptEnd)
	}
}

// adoptCommitted takes the result that an earlier attempt committed, if there is one.
func (s *stepRun) adoptCommitted(ctx context.Context) (bool, error) {
	result, err := s.stored.Result(ctx, s.id)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err == nil {
		err = s.adopt(ctx, result)
	}
	if err != nil {
		return false, fmt.Errorf("could not read its earlier result: %w", err)
	}
	if s.committed = true; result.Cached { // A look in the cache may have committed it.
		s.emit(Event{Kind: CacheHit})
	} else if len(result.Pending) > 0 {
		s.notice("its script finished in an earlier attempt, so only its uploads are left")
	} else {
		s.notice("it finished in an earlier attempt, and does not run again")
	}
	return true, nil
}

// adopt makes a stored result the step's own. It may come from a pod that was thought to be lost.
func (s *stepRun) adopt(ctx context.Context, result store.Result) (err error) {
	if result.Outputs != s.result.Outputs {
		if s.outputs, err = s.stored.Store().Tree(ctx, result.Outputs); err != nil {
			return err
		}
	}
	s.result = result
	for _, text := range result.Warnings {
		s.warn("%s", text)
	}
	return nil
}
