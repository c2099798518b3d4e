package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/syntax"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

//go:generate go test -run TestTheReferenceIsCurrent -write-reference

var writeReference = flag.Bool("write-reference", false, "write docs/cli.md from the commands' help")

func TestTheReferenceIsCurrent(t *testing.T) {
	if *writeReference {
		testkit.Must(t, os.WriteFile("../../docs/cli.md", []byte(reference()), 0o666))
	}
	committed, err := os.ReadFile("../../docs/cli.md")
	testkit.Must(t, err)
	if diff := cmp.Diff(string(committed), reference()); diff != "" {
		t.Errorf("run go generate ./internal/cli (-docs/cli.md +help):\n%s", diff)
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, cmd := range newRootCommand(&app{name: "roiergasias"}).Commands() {
		if !strings.Contains(cmd.Example, "roiergasias "+cmd.Name()) {
			t.Errorf("%s has no example of itself", cmd.Name())
		}
		checkCommandLines(t, cmd.Example)
	}
}

func TestTheGuideUsesRealCommandsAndFlags(t *testing.T) {
	page, err := os.ReadFile("../../docs/runs.md")
	testkit.Must(t, err)
	blocks := strings.Split(string(page), "```sh\n")[1:]
	if len(blocks) == 0 {
		t.Fatal("the guide has no commands")
	}
	for _, block := range blocks {
		script, _, _ := strings.Cut(block, "```")
		checkCommandLines(t, script)
	}
}

func checkCommandLines(t *testing.T, script string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	testkit.Must(t, err)
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "roiergasias" {
			continue
		}
		var args []string
		for _, word := range call.Args[1:] {
			args = append(args, word.Lit())
		}
		cmd, rest, err := newRootCommand(&app{name: "roiergasias"}).Find(args)
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err != nil || !cmd.HasParent() {
			t.Errorf("roiergasias %s is not a valid command: %v", strings.Join(args, " "), err)
		}
	}
}

// reference returns the help of every command as Markdown.
func reference() string {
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
