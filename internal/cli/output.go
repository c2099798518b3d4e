package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/roiergasias/roiergasias/internal/cli/terminal"
)

// format is the value of an -o flag. Empty is the form for people.
type format struct {
	chosen  string
	choices []string
}

func addFormatFlag(cmd *cobra.Command, f *format, choices ...string) {
	f.choices = choices
	cmd.Flags().VarP(f, "output", "o", "print for programs: "+strings.Join(choices, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func (f *format) String() string { return f.chosen }
func (f *format) Type() string   { return "FORMAT" }

func (f *format) Set(text string) error {
	if !slices.Contains(f.choices, text) {
		return fmt.Errorf("choose one of %s", strings.Join(f.choices, ", "))
	}
	f.chosen = text
	return nil
}

func writeJSON(w io.Writer, value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	if terminal.Is(w) {
		return writeData(w, terminal.JSON(text.String()))
	}
	return writeData(w, text.String())
}

// writeObject prints a value as JSON or YAML.
func writeObject(w io.Writer, format string, value any) error {
	if format == "json" {
		return writeJSON(w, value)
	}
	text, err := json.Marshal(value)
	if err == nil {
		// The converter reads the JSON as YAML, which refuses some control characters and takes others for line breaks.
		text, err = yaml.JSONToYAML([]byte(terminal.JSON(string(text))))
	}
	if err != nil {
		return err
	}
	return writeData(w, string(text))
}

// writeData prints text that is meant for programs. A file or a pipe gets it exactly, and a terminal with its control characters spelled out.
func writeData(w io.Writer, text string) error {
	_, err := io.WriteString(w, terminal.TextFor(w, text))
	return err
}

func writeLines(w io.Writer, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := io.WriteString(w, strings.Join(lines, "\n")+"\n")
	return err
}

// tableLines lays a table out for w: fitted and painted on a terminal, and whole elsewhere.
func tableLines(w io.Writer, table *terminal.Table, indent string) []string {
	width, _ := terminal.Size(w)
	if width > 0 {
		width -= len(indent)
	}
	return indented(indent, table.Lines(terminal.PaletteFor(w), width))
}

func indented(indent string, lines []string) []string {
	for i, line := range lines {
		lines[i] = indent + line
	}
	return lines
}

func plain(text string) terminal.Cell { return terminal.Cell{Text: text} }
func faint(text string) terminal.Cell { return terminal.Cell{Text: text, Style: terminal.Faint} }
