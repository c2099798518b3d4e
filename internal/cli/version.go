package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/internal/version"
)

func newVersionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Long:    "Print this program's version. doctor compares it with the operator's.",
		Example: "  roiergasias version",
		Args:    takesArgs(0, 0),
		RunE: func(*cobra.Command, []string) error {
			// The wording is that of version 0.1, which scripts may read.
			_, err := fmt.Fprintf(a.Out, "roiergasias workflow engine: v%s\n", version.Version())
			return err
		},
	}
}
