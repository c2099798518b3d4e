package launch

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
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/envfile"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/code"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/units"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
	"github.com/roiergasias/roiergasias/internal/workflow/packages"
)

// Shipment is code on its way to a cluster: in a ConfigMap, or if it is large through the store.
type Shipment struct {
	Tree tree.Tree
	// ConfigMap is nil if there is no code, or if it is Large.
	ConfigMap *corev1.ConfigMap
	Large     bool
	hashes    scan.HashCache
}

// String gives the size: "3 files, 1.2 KiB".
func (s *Shipment) String() string {
	return units.Count(len(s.Tree), "file") + ", " + units.Bytes(s.Tree.Size())
}

// Pack reads the launch's code and local data, records them in the spec and pins the images. It sends nothing.
func (l *Launch) Pack(ctx context.Context) error {
	if ShipsCode(l.Doc) {
		if err := l.readCode(ctx); err != nil {
			return err
		}
		if err := l.readData(ctx); err != nil {
			return err
		}
	}
	if err := l.packVariables(); err != nil {
		return err
	}
	var earlier *v1alpha1.WorkflowSpec
	if l.Earlier != nil {
		earlier = &l.Earlier.Run.Workflow.Spec
	}
	for _, pin := range kube.PinImages(ctx, &l.Workflow.Spec, earlier) {
		if pin.Err != nil {
			l.report.Warnf("%s could not be pinned to a digest, so the cache will not notice if its tag moves", pin.Image)
			l.report.Debugf("pinning %s: %v", pin.Image, pin.Err)
		}
	}
	return ctx.Err()
}

// ShipsCode is false for a version 0.1 manifest, whose scripts are in its image.
func ShipsCode(doc *load.Document) bool { return doc.Spec().WorkflowYAML == nil || doc.Bare }

// SelectCode returns the files that would be shipped from dir, and reports the warnings about them.
// The files at the paths in private are left out.
func SelectCode(dir string, report Reporter, private ...string) (files, warnings []string, _ error) {
	selection, err := code.Survey(dir, private...)
	if err != nil {
		return nil, nil, badRequestf("%v", err)
	}
	for _, warning := range selection.ShippingWarnings() {
		warning = clip.Head(warning, protocol.MaxWarning)
		report.Warnf("%s", warning)
		warnings = append(warnings, warning)
	}
	return selection.Files, warnings, nil
}

func (l *Launch) readCode(ctx context.Context) error {
	s, spec, dir := &l.Code, &l.Workflow.Spec, l.Doc.Dir
	files, warnings, err := SelectCode(dir, l.report, envfile.Private(&l.Workflow.ObjectMeta, dir)...)
	if err != nil {
		return err
	}
	archive, err := code.Archive(dir, files)
	if s.Large = errors.Is(err, code.ErrTooLarge); err != nil && !s.Large {
		return badRequestf("%v", err)
	}
	if s.Large && (spec.Store == nil || plan.StoreOf(spec).URL == "") {
		return badRequestf("%v, which needs a URL store; set spec.store.url, or list what the steps do not need in .roiignore (the largest: %s)",
			code.ErrTooLarge, largest(dir, files))
	}
	if s.Large {
		s.Tree, err = scan.Live(ctx, dir, files, &s.hashes)
	} else {
		s.Tree, err = code.Describe(archive)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), badRequestf("%v", err))
	}
	runs.RecordCommit(l.Workflow, dir, s.Tree)
	spec.Source = l.source(s.Tree)
	spec.Source.Warnings = warnings
	if !s.Large {
		s.ConfigMap = kube.CodeConfigMap(archive)
		spec.Source.ConfigMapName = s.ConfigMap.Name
	}
	return nil
}

func (l *Launch) source(files tree.Tree) *v1alpha1.Source {
	return plan.Source(&l.Workflow.Spec, plan.Code{
		Files: files, WorkflowFile: l.Doc.File, WhyHidden: code.WhyHidden(l.Doc.Dir),
		Packages: packages.Digests(os.DirFS(l.Doc.Dir), files, l.Workflow.Spec.Files),
	})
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

// ship calls create, which creates owner with spec. Large code and local data are uploaded first, under a temporary
// record that protects them from gc until owner has a record of its own.
func (l *Launch) ship(ctx context.Context, client *kube.Client, owner metav1.Object, spec *v1alpha1.WorkflowSpec, create func() error) error {
	for _, finding := range client.CheckReceivers(ctx, spec) {
		if finding.Missing {
			l.report.Warnf("%s, so its notices cannot be sent; %s", finding.Fact, finding.Fix)
		}
	}
	if !l.Code.Large && l.Data == nil {
		return client.Explain(create())
	}
	what := fmt.Sprintf("code (%s)", &l.Code)
	if l.Data != nil {
		what = fmt.Sprintf("local data (%s)", l.Data)
	}
	origin, err := client.Origin(ctx) // It also shows, before a long upload, that the cluster answers.
	if err != nil {
		return err
	}
	ctx = l.report.WarnOfOutages(ctx)
	target, err := store.Open(ctx, plan.StoreOf(spec).URL, nil)
	if err != nil {
		return fmt.Errorf("the %s must go to the store, with your own credentials: %w", what, err)
	}
	defer target.Close()
	stage, err := target.Stage(ctx)
	if err != nil {
		return err
	}
	if err = l.sendCode(ctx, stage, spec); err == nil {
		err = l.Data.send(ctx, stage, l.report)
	}
	if err == nil {
		err = client.Explain(create())
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err == nil {
		if err := kube.KeepSource(ctx, target, origin, owner, spec.Source); err != nil {
			return fmt.Errorf("%s was submitted, but gc may remove its %s in a week; submit it again: %w", owner.GetName(), what, err)
		}
	}
	if err := target.DeleteRun(ctx, stage.UID()); err != nil {
		l.report.Debugf("the temporary record of the %s stays until it expires: %v", what, err)
	}
	return err
}

// sendCode stores the code if it is large, and records it in spec.
func (l *Launch) sendCode(ctx context.Context, stage *store.Run, spec *v1alpha1.WorkflowSpec) error {
	s := &l.Code
	if !s.Large {
		return nil
	}
	bar, stop := l.report.StartTransfer("shipping the code")
	defer stop()
	manifest, stored, err := code.Store(ctx, l.Doc.Dir, s.Tree, &s.hashes, func(dir string, files tree.Tree) (tree.Digest, tree.Tree, error) {
		return stage.Put(ctx, dir, files, bar)
	})
	if err != nil {
		return err
	}
	source := l.source(stored) // A file may have changed since it was first read.
	source.Manifest, source.Warnings, source.Data = string(manifest), spec.Source.Warnings, spec.Source.Data
	spec.Source, s.Tree = source, stored
	return nil
}
