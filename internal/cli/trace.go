package cli

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

type traceOptions struct {
	placeFlags
	storeURL string
	format   format
}

func newTraceCommand(a *app) *cobra.Command {
	var o traceOptions
	cmd := &cobra.Command{
		Use:   "trace FILE",
		Short: "Find the run and the step that made a file",
		Long: `Find the step that made a file, by the file's content, and print its commit, params, values,
image and data, back through its ancestors. The file must have been an output or an upload.
If several steps made the same bytes, it traces the first and lists the others.

It searches this directory's store, and each store that a run in the cluster's namespace
or ./workflow.yaml names. The exit status is 1 if no step made the file.`,
		Example: `  roiergasias trace model.pkl
  roiergasias trace model.pkl --store s3://ml/runs -o json`,
		Args: takesArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.trace(cmd.Context(), args[0], o) },
	}
	o.addTo(cmd)
	cmd.Flags().StringVar(&o.storeURL, "store", "", "also search the store at `URL`, even if no run names it")
	addFormatFlag(cmd, &o.format, "json", "yaml")
	return cmd
}

func (a *app) trace(ctx context.Context, file string, o traceOptions) error {
	if _, err := location.Parse(o.storeURL); err != nil && o.storeURL != "" {
		return badInputf("--store: %v", err)
	}
	digest, err := digestOfFile(ctx, file)
	if err != nil {
		return err
	}
	ps, err := a.openPlaces(o.placeFlags)
	if err != nil {
		return err
	}
	defer ps.close()
	known, err := a.listAll(ctx, ps, "")
	if err != nil && o.storeURL == "" {
		return err
	}
	a.skippedCluster(err)
	more, complete := a.openUnnamedStores(ctx, ps, known, o)
	for _, s := range more {
		defer s.Close()
	}
	trace, err := runs.TraceFile(ctx, digest, known, more)
	if err != nil {
		return err
	}
	for _, why := range trace.Unsearched {
		a.warnf("not searched: %s", why)
	}
	if o.format.chosen != "" {
		err = writeObject(a.Out, o.format.chosen, trace)
	} else {
		err = writeLines(a.Out, a.traceLines(file, trace))
	}
	if err == nil && len(trace.Steps) == 0 {
		return fmt.Errorf("%w%s", notTraced(file, trace, complete && len(trace.Unsearched) == 0), otherStoreHint(trace))
	}
	return err
}

// otherStoreHint points to the stores of the project's workflow files that were not searched, since no run names them any more.
func otherStoreHint(trace *runs.Trace) string {
	if len(trace.Others) > 0 || len(trace.Unsearched) > 0 {
		return ""
	}
	var flags []string
	for _, doc := range projectWorkflows() {
		if s := plan.StoreOf(doc.Spec()); s != nil && s.URL != "" && !slices.Contains(trace.Searched, strings.TrimSuffix(s.URL, "/")) {
			flags = append(flags, "--store "+location.Redact(s.URL))
		}
	}
	if len(flags) == 0 {
		return ""
	}
	return "; for the cluster runs of this project's files, try " + clip.List(slices.Compact(slices.Sorted(slices.Values(flags))), 3)
}

func digestOfFile(ctx context.Context, name string) (tree.Digest, error) {
	file, err := os.Open(name)
	if err != nil && strings.Contains(name, "://") {
		return "", badInputf("%s is a URL; copy the object to this machine, and trace that file", location.Redact(name))
	} else if err != nil {
		return "", badInput(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return "", badInputf("%s is a directory; name one of its files", name)
	}
	defer context.AfterFunc(ctx, func() { file.Close() })()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err == nil && size == 0 {
		return "", badInputf("%s is empty, so its content cannot tell which step made it", name)
	}
	return tree.Sum(hash), err
}

// openUnnamedStores opens the stores whose runs may all have been deleted, and reports whether it could open them all.
func (a *app) openUnnamedStores(ctx context.Context, ps places, known []runs.Located, o traceOptions) (stores []*store.Store, all bool) {
	all = true
	add := func(s *store.Store, err error) {
		if err != nil {
			all = false
			a.warnf("not searched: %v", err)
			return
		}
		stores = append(stores, s)
	}
	if here, ok := ps[0].(*laptop.Source); ok && here.Project.Exists() {
		add(here.Project.Store())
	}
	urls := []string{o.storeURL}
	if inFile := storeInFile(o.dir); inFile != nil && ps[len(ps)-1].Target() == plan.Cluster {
		urls = append(urls, inFile.URL)
	}
	for _, url := range slices.Compact(urls) {
		named := func(l runs.Located) bool {
			spec := plan.StoreOf(&l.Run.Workflow.Spec)
			return l.Target() == plan.Cluster && spec != nil && spec.URL == url
		}
		if url != "" && !slices.ContainsFunc(known, named) {
			add(store.Open(runs.WithStoreTimeout(ctx), url, nil))
		}
	}
	return stores, all
}

func notTraced(file string, trace *runs.Trace, complete bool) error {
	searched := make([]string, len(trace.Searched))
	for i, name := range trace.Searched {
		searched[i] = runs.ShortPath(name)
	}
	switch {
	case len(trace.Others) > 0:
		return fmt.Errorf("no step on record made %s: it is data that steps downloaded; if a run made it, that run was deleted or is in another store", file)
	case !complete:
		return fmt.Errorf("%s was not found, but not every store could be searched", file)
	case len(searched) == 0:
		return fmt.Errorf("there is no store to search for %s; go to the project's directory, or give -C, -n or --store", file)
	}
	return fmt.Errorf("no step's outputs or uploads in %s have the content of %s; it was changed since, its run was deleted, "+
		"or it is in another store (give -C, -n or --store)", clip.List(searched, 5), file)
}
