package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/code"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/units"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

// shipment is code on its way to a cluster: in a ConfigMap, or if it is large through the store.
type shipment struct {
	// file is the name of the workflow file in dir.
	dir, file string
	tree      tree.Tree
	configMap *corev1.ConfigMap
	large     bool
	hashes    scan.HashCache
}

func (s *shipment) String() string {
	return units.Count(len(s.tree), "file") + ", " + units.Bytes(s.tree.Size())
}

func (s *shipment) remark() string {
	if len(s.tree) == 0 {
		return ""
	}
	return fmt.Sprintf(", with its code (%s)", s)
}

// pack reads the code beside a launch's file, records it in the spec and pins the images. It sends nothing.
func (a *app) pack(ctx context.Context, l *launch) (*shipment, error) {
	spec, shipped := &l.workflow.Spec, &shipment{dir: l.doc.Dir, file: filepath.Base(l.doc.Path)}
	if shipsCode(l.doc) {
		files, warnings, err := a.selectCode(shipped.dir)
		if err == nil {
			err = shipped.read(ctx, spec, files, warnings)
		}
		if err != nil {
			return nil, err
		}
	}
	a.warnOfInputs(l.plan, spec.Source)
	var earlier *v1alpha1.WorkflowSpec
	if l.earlier != nil {
		earlier = &l.earlier.run.Workflow.Spec
	}
	for _, pin := range kube.PinImages(ctx, spec, earlier) {
		if pin.Err != nil {
			a.warnf("%s could not be pinned to a digest, so the cache will not notice if its tag moves", pin.Image)
			a.debugf("pinning %s: %v", pin.Image, pin.Err)
		}
	}
	return shipped, ctx.Err()
}

// shipsCode is false for a version 0.1 manifest, whose scripts are in its image.
func shipsCode(doc *load.Document) bool { return doc.Spec().WorkflowYAML == nil || doc.Bare }

// selectCode returns the files that would be shipped from dir, and shows the warnings about them.
func (a *app) selectCode(dir string) (files, warnings []string, _ error) {
	selection, err := code.Survey(dir)
	if err != nil {
		return nil, nil, badInput(err)
	}
	for _, warning := range selection.ShippingWarnings() {
		warning = clip.Head(warning, protocol.MaxWarning)
		a.warnf("%s", terminal.Line(warning))
		warnings = append(warnings, warning)
	}
	return selection.Files, warnings, nil
}

func (s *shipment) read(ctx context.Context, spec *v1alpha1.WorkflowSpec, files, warnings []string) error {
	archive, err := code.Archive(s.dir, files)
	if s.large = errors.Is(err, code.ErrTooLarge); err != nil && !s.large {
		return badInput(err)
	}
	if s.large && (spec.Store == nil || spec.Store.URL == "") {
		return badInputf("%v, which needs a URL store; set spec.store.url, or list what the steps do not need in .roiignore (the largest: %s)",
			code.ErrTooLarge, largest(s.dir, files))
	}
	if s.large {
		s.tree, err = scan.Live(ctx, s.dir, files, &s.hashes)
	} else {
		s.tree, err = code.Describe(archive)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), badInput(err))
	}
	spec.Source = s.source(spec, s.tree)
	spec.Source.Warnings = warnings
	if !s.large {
		s.configMap = kube.CodeConfigMap(archive)
		spec.Source.ConfigMapName = s.configMap.Name
	}
	return nil
}

func (s *shipment) source(spec *v1alpha1.WorkflowSpec, files tree.Tree) *v1alpha1.Source {
	return plan.Source(spec, plan.Code{Files: files, WorkflowFile: s.file, WhyHidden: code.WhyHidden(s.dir)})
}

// largest names the top-level files and directories that hold the most.
func largest(dir string, files []string) string {
	sizes := map[string]int64{}
	for _, file := range files {
		if info, err := os.Lstat(filepath.Join(dir, file)); err == nil {
			top, _, _ := strings.Cut(file, "/")
			sizes[top] += info.Size()
		}
	}
	names := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) })
	names = names[:min(len(names), 3)]
	for i, name := range names {
		names[i] = name + " " + units.Bytes(sizes[name])
	}
	return strings.Join(names, ", ")
}

// ship calls create, which makes owner. Large code is in the store before that, and belongs to owner after it.
func (a *app) ship(ctx context.Context, client *kube.Client, s *shipment, owner metav1.Object, spec *v1alpha1.WorkflowSpec, create func() error) error {
	if !s.large {
		return client.Explain(create())
	}
	origin, err := client.Origin(ctx) // It also shows, before a long upload, that the cluster answers.
	if err != nil {
		return err
	}
	ctx = a.noticeOutages(ctx)
	target, err := store.Open(ctx, spec.Store.URL, nil)
	if err != nil {
		return fmt.Errorf("the code (%s) must go to the store, with your own credentials: %w", s, err)
	}
	defer target.Close()
	stage, err := target.Stage(ctx)
	if err != nil {
		return err
	}
	bar, stop := a.startBar("shipping the code")
	manifest, stored, err := code.Store(ctx, s.dir, s.tree, &s.hashes, func(dir string, files tree.Tree) (tree.Digest, tree.Tree, error) {
		return stage.Put(ctx, dir, files, bar)
	})
	stop()
	if err == nil {
		source := s.source(spec, stored) // A file may have changed since it was first read.
		source.Manifest, source.Warnings = string(manifest), spec.Source.Warnings
		spec.Source, s.tree = source, stored
		err = client.Explain(create())
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err == nil {
		if err := kube.KeepCode(ctx, target, origin, owner, manifest); err != nil {
			return fmt.Errorf("%s was submitted, but gc may remove its code in a week; submit it again: %w", owner.GetName(), err)
		}
	}
	if err := target.DeleteRun(ctx, stage.UID()); err != nil {
		a.debugf("the stand-in for the code stays until it expires: %v", err)
	}
	return err
}

// noticeOutages tells the user, once, that a store does not answer and is being waited for.
func (a *app) noticeOutages(ctx context.Context) context.Context {
	var told atomic.Bool
	return bucket.WithNotice(bucket.WithRetryTimeout(ctx, 20*time.Second), func(cause error, _ time.Duration) {
		if !told.Swap(true) {
			a.warnf("%v; trying again", cause)
		}
	})
}

// startBar shows a transfer's progress on a terminal, until stop is called.
func (a *app) startBar(what string) (update store.Progress, stop func()) {
	if !terminal.CanDraw(a.Err) {
		return nil, func() {}
	}
	var text atomic.Value
	live := terminal.StartLive(a.Err, func(int, int) []string {
		if line, ok := text.Load().(string); ok {
			return []string{line}
		}
		return nil
	})
	return func(done, total int64) { text.Store(transferText(what, done, total)) }, live.Close
}
