// Package cli is the roiergasias command line.
//
// Each command has a file, with a constructor that takes the app and a plain function that does the work.
// A command writes only to the app's streams: results to Out, progress and warnings to Err. It reports
// failure by returning an error, which Main prints; see exit.go for the exit status.
package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/internal/client/kube"
)

// Streams are the standard streams of a command.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is what all commands share.
type app struct {
	Streams
	// name is what the user types to start the program.
	name  string
	debug bool
	kube  kube.Options
	// kill is closed by the second Ctrl-C or SIGTERM. The first cancels the command's context.
	kill <-chan struct{}
	// warned holds the plan.Warnings that were printed.
	warned *sync.Map
}

// Main runs a command line, whose first word is the program, and returns the exit status.
func Main(args []string, streams Streams) int {
	ctx, kill, release := watchSignals(context.Background())
	defer release()
	a := &app{Streams: streams, name: programName(args[0]), kill: kill, warned: &sync.Map{}}
	root := newRootCommand(a)
	root.SetArgs(args[1:])
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, args[1:]...))
	}
	return a.exitStatus(ctx, root.ExecuteContext(ctx))
}

// programName follows kubectl, which finds its plugins by the name of their files.
func programName(path string) string {
	if strings.HasPrefix(filepath.Base(path), "kubectl") {
		return "kubectl roiergasias"
	}
	return "roiergasias"
}

// The sections of the help.
const (
	groupFiles = "files"
	groupLook  = "look"
	groupAct   = "act"
	groupOther = "other"
)

// addCommands is the one place where commands are registered. The help lists them in this order.
func addCommands(root *cobra.Command, a *app) {
	add := func(group string, cmd *cobra.Command) {
		cmd.GroupID = group
		cmd.Example = strings.ReplaceAll(cmd.Example, "  roiergasias ", "  "+a.name+" ")
		root.AddCommand(cmd)
	}
	add(groupFiles, newInitCommand(a))
	add(groupFiles, newRunCommand(a))
	add(groupFiles, newSubmitCommand(a))
	add(groupFiles, newValidateCommand(a))
	add(groupFiles, newSplitCommand(a))
	add(groupLook, newListCommand(a))
	add(groupLook, newGetCommand(a))
	add(groupLook, newLogsCommand(a))
	add(groupLook, newFetchCommand(a))
	add(groupLook, newDebugCommand(a))
	add(groupLook, newCompareCommand(a))
	add(groupLook, newTraceCommand(a))
	add(groupLook, newUICommand(a))
	add(groupAct, newRetryCommand(a))
	add(groupAct, newTriggerCommand(a))
	add(groupAct, newBackfillCommand(a))
	add(groupAct, newApproveCommand(a))
	add(groupAct, newSuspendCommand(a))
	add(groupAct, newResumeCommand(a))
	add(groupAct, newCancelCommand(a))
	add(groupAct, newDeleteCommand(a))
	add(groupAct, newGCCommand(a))
	add(groupOther, newDoctorCommand(a))
	add(groupOther, newVersionCommand(a))
}

func init() { cobra.EnableCommandSorting = false }

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "roiergasias",
		Short: "Run machine-learning pipelines on this machine and on Kubernetes",
		Long: `Roiergasias runs one workflow file on this machine and on Kubernetes.

The exit status is 0 for success, 1 for a failed run or command, 2 for bad input
or usage, and 130 after an interrupt.

Commands also take kubectl's other connection flags, such as --server, --token and
--request-timeout, but not --cluster.`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: a.name},
		Args:          knownCommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		SilenceErrors: true,
		SilenceUsage:  true,

		SuggestionsMinimumDistance: 2,
		PersistentPreRun:           func(*cobra.Command, []string) { a.routeLibraryLogs() },
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usagef(cmd, "%v", err) })
	root.PersistentFlags().BoolVarP(&a.debug, "debug", "d", false, "print what the command does, on stderr")
	a.kube.AddFlags(root.PersistentFlags())
	root.AddGroup(
		&cobra.Group{ID: groupFiles, Title: "Write and run workflows:"},
		&cobra.Group{ID: groupLook, Title: "Look at runs:"},
		&cobra.Group{ID: groupAct, Title: "Act on runs and schedules:"},
		&cobra.Group{ID: groupOther, Title: "Other commands:"},
	)
	root.SetHelpCommandGroupID(groupOther)
	root.SetCompletionCommandGroupID(groupOther)
	addCommands(root, a)
	describeCompletion(root)
	return root
}
