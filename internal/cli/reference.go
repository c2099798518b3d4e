package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"
)

//go:generate go run ./gendocs ../../docs/cli.md

// Reference returns the help of every command as Markdown.
func Reference() string {
	root := newRootCommand(&app{name: "roiergasias"})
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- Generated from the commands' help by `go generate ./internal/cli`. Do not edit. -->\n# Command line\n\n%s\n\n", root.Long)
	fmt.Fprint(&page, "| Command | Does |\n| --- | --- |\n")
	for _, cmd := range root.Commands() {
		fmt.Fprintf(&page, "| [`%s`](#%[1]s) | %s |\n", cmd.Name(), cmd.Short)
	}
	fmt.Fprint(&page, "\nEvery command takes these flags:\n")
	writeFlags(&page, root.PersistentFlags())
	for _, cmd := range root.Commands() {
		fmt.Fprintf(&page, "\n## %s\n\n`roiergasias %s`\n\n%s\n\n```sh\n%s\n```\n", cmd.Name(), cmd.Use, cmd.Long,
			strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")[1:])
		writeFlags(&page, cmd.LocalNonPersistentFlags())
	}
	return page.String()
}

func writeFlags(w io.Writer, flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	fmt.Fprint(w, "\n| Flag | Meaning |\n| --- | --- |\n")
	flags.VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !map[string]bool{"": true, "0": true, "false": true, "[]": true}[flag.DefValue] {
			usage += " (default: `" + flag.DefValue + "`)"
		}
		fmt.Fprintf(w, "| `%s` | %s |\n", name, strings.ReplaceAll(usage, "|", `\|`))
	})
}
