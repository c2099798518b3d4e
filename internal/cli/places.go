package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/kube"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/plan"
)

// clusterTimeout is how long a command waits for a cluster that the user did not ask for.
// After that it uses only the runs on this machine.
const clusterTimeout = 3 * time.Second

// placeFlags choose between this machine and the cluster.
type placeFlags struct {
	local, remote bool
	dir           string
	allNamespaces bool
}

func (f *placeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.local, "local", false, "use only the runs on this machine")
	cmd.Flags().BoolVar(&f.remote, "remote", false, "use only the runs on the cluster, as any of kubectl's flags does")
	cmd.Flags().StringVarP(&f.dir, "dir", "C", "", "look for this machine's runs in `DIR`, not in the current directory")
	cobra.CheckErr(cmd.MarkFlagDirname("dir"))
}

// places holds the one or two places that a command looks in, this machine first.
// A second place is a cluster that the user did not ask for, so its errors are only warnings.
type places []runs.Source

// openPlaces returns the place that the flags choose, or else each that there is. It sends no request.
func (a *app) openPlaces(flags placeFlags) (places, error) {
	onlyCluster := flags.remote || flags.allNamespaces || a.kube.Chosen() && !flags.local && flags.dir == ""
	if flags.local && onlyCluster {
		return nil, badInputf("--local cannot go with --remote or --all-namespaces")
	}
	if onlyCluster {
		remote, err := a.openCluster(flags.allNamespaces)
		return places{remote}, err
	}
	if flags.local && a.kube.Chosen() {
		a.warnf("--local uses only the runs on this machine, so -n and kubectl's other flags have no effect")
	}
	here, err := openLaptop(flags.dir)
	if err != nil || flags.local {
		return places{here}, err
	}
	remote, err := a.openCluster(false)
	switch {
	case errors.Is(err, kube.ErrNoCluster):
		return places{here}, nil
	case !here.Project.Exists():
		return places{remote}, err
	case err != nil:
		a.warnf("%v", err)
		return places{here}, nil
	}
	return places{here, remote}, nil
}

func (a *app) openCluster(allNamespaces bool) (runs.Source, error) {
	client, err := a.kube.Connect()
	if err != nil {
		return nil, badInput(err)
	}
	namespace := client.Namespace
	if allNamespaces {
		namespace = ""
	}
	return client.Runs(namespace), nil
}

// openLaptop opens dir. Without one it searches upwards from the current directory, as git does.
func openLaptop(dir string) (*laptop.Source, error) {
	if dir == "" {
		dir = laptop.NearestDir()
	} else if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, badInputf("%s is not a directory", dir)
	}
	return laptop.OpenSource(dir)
}

func (ps places) close() {
	for _, p := range ps {
		_ = p.Close() // They were only read.
	}
}

// find looks for a run on this machine and then on the cluster. runs.Latest is the newer of both.
func (a *app) find(ctx context.Context, ps places, name string) (runs.Located, error) {
	if len(ps) == 1 || strings.Contains(name, "/") {
		return locate(ctx, ps[len(ps)-1], name)
	}
	here, hereErr := locate(ctx, ps[0], name)
	if hereErr == nil && name != runs.Latest || hereErr != nil && !errors.Is(hereErr, runs.ErrNotFound) {
		return here, hereErr
	}
	if hereErr != nil {
		there, err := locate(ctx, ps[1], name)
		return there, unknownInBoth(hereErr, err, ps)
	}
	var there runs.Located
	err := ps[1].Ping(ctx, clusterTimeout)
	if err == nil {
		there, err = locate(ctx, ps[1], name)
	}
	if err == nil && runs.Created(there.Run.Workflow).After(runs.Created(here.Run.Workflow)) {
		return there, nil
	}
	a.skippedCluster(err)
	return here, ctx.Err()
}

func locate(ctx context.Context, p runs.Source, name string) (runs.Located, error) {
	run, err := p.Get(ctx, name)
	return runs.Located{Source: p, Run: run}, err
}

// unknownInBoth returns the more helpful of the errors from the laptop and the cluster.
func unknownInBoth(here, there error, ps places) error {
	switch {
	case there == nil:
		return nil
	case errors.Is(there, runs.ErrNotInstalled), errors.Is(there, runs.ErrNotFound) && errors.Is(here, runs.ErrNearMiss):
		return here
	case errors.Is(there, runs.ErrNoRuns) && !errors.Is(here, runs.ErrNoRuns):
		return fmt.Errorf("%w (nor is it %s)", here, ps[1])
	case errors.Is(there, runs.ErrNotFound):
		return fmt.Errorf("%w (nor is it %s)", there, ps[0])
	}
	return fmt.Errorf("that run is not %s, and %w", ps[0], there)
}

// skippedCluster explains why a command uses only the runs on this machine.
func (a *app) skippedCluster(err error) {
	if err != nil && !errors.Is(err, runs.ErrNotFound) && !errors.Is(err, runs.ErrNotInstalled) && !errors.Is(err, context.Canceled) {
		a.warnf("leaving out the cluster's runs: %v", err)
	}
}

// cronInstead returns the CronWorkflow of a name, if err says that no run has it.
func (ps places) cronInstead(ctx context.Context, name string, err error) (*kube.Client, *v1alpha1.CronWorkflow) {
	client := kube.ClientOf(ps[len(ps)-1], "")
	if client == nil || !errors.Is(err, runs.ErrNotFound) {
		return nil, nil
	}
	cron, _ := client.GetCron(ctx, name) // If this fails, err is the more useful error.
	return client, cron
}

// inPlaces makes the RunE of a command that works in the places that its flags choose.
func (a *app) inPlaces(flags *placeFlags, do func(ctx context.Context, ps places, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ps, err := a.openPlaces(*flags)
		if err != nil {
			return err
		}
		defer ps.close()
		return do(cmd.Context(), ps, args)
	}
}

// onRun makes the RunE of a command whose first argument is a run.
func (a *app) onRun(flags *placeFlags, do func(ctx context.Context, found runs.Located, rest []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.inPlaces(flags, func(ctx context.Context, ps places, args []string) error {
			found, err := a.findRun(ctx, ps, args[0], cmd.Name())
			if err != nil {
				return err
			}
			return do(ctx, found, args[1:])
		})(cmd, args)
	}
}

// findRun is find for a command that cannot take a schedule's name.
func (a *app) findRun(ctx context.Context, ps places, name, verb string) (runs.Located, error) {
	found, err := a.find(ctx, ps, name)
	if _, cron := ps.cronInstead(ctx, name, err); cron != nil {
		return found, a.notARun(ctx, schedule{ps[len(ps)-1], cron}, verb)
	}
	return found, err
}

// command returns a command line that the user can paste to act on a run, from this directory.
func (a *app) command(l runs.Located, verb string, rest ...string) string {
	flags := l.Flags(l.Run)
	if l.Target() == plan.Cluster && len(flags) == 0 && isLaptopRun(l.Name()) {
		flags = []string{"--remote"} // The run on this machine would be found first.
	}
	words := slices.Concat([]string{verb, l.Name()}, rest, flags)
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return a.name + " " + strings.Join(words, " ")
}

func isLaptopRun(name string) bool {
	here, err := openLaptop("")
	if err == nil {
		_, err = here.Project.Workflow(name)
	}
	return err == nil
}
