package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

// The exit statuses. An error that says nothing else gives exitFailed.
const (
	exitOK          = 0
	exitFailed      = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// exitError chooses the exit status. Without a cause nothing is printed.
type exitError struct {
	status int
	cause  error
}

func (e *exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit status %d", e.status)
	}
	return e.cause.Error()
}

func (e *exitError) Unwrap() error { return e.cause }

// exitQuietly ends a command that has already said what went wrong.
func exitQuietly(status int) error { return &exitError{status: status} }

// badInput marks err as the user's mistake.
func badInput(err error) error { return &exitError{status: exitBadInput, cause: err} }

// badInputf describes a mistake of the user's.
func badInputf(format string, args ...any) error { return badInput(fmt.Errorf(format, args...)) }

// usagef describes a mistake in the command line, and points to the help.
func usagef(cmd *cobra.Command, format string, args ...any) error {
	return badInputf("%s (see %s --help)", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// exitStatus prints the error that ended a command.
func (a *app) exitStatus(ctx context.Context, err error) int {
	if err == nil {
		return exitOK
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		if exit.cause != nil {
			a.printError(err)
		}
		return exit.status
	}
	if mistakes, ok := errors.AsType[load.Errors](err); ok {
		// Each starts with its position, as a compiler's errors do, so that editors can jump to it.
		palette := terminal.PaletteFor(a.Err)
		fmt.Fprintln(a.Err, mistakes.Format(func(headline string) string { return palette.Paint(terminal.Bad, terminal.Line(headline)) }))
		return exitBadInput
	}
	if ctx.Err() != nil {
		a.debugf("interrupted: %v", err)
		return exitInterrupted
	}
	a.printError(err)
	if errors.Is(err, runs.ErrNotFound) || errors.Is(err, runs.ErrBadRequest) {
		return exitBadInput
	}
	return exitFailed
}
