package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/client/launch"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/workflow/legacy"
)

type splitOptions struct {
	launch.Options
	path, output string
}

func newSplitCommand(a *app) *cobra.Command {
	var o splitOptions
	formats := []string{"table", "mermaid"}
	cmd := &cobra.Command{
		Use:   "split [FILE]",
		Short: "Show a workflow's segments, and why each starts",
		Long: `Show how a workflow is split into segments, and why each one starts. On a cluster
a segment is one pod, or one for each combination of a matrix. A step with replicas
is a group, with a pod for each rank.

For a version 0.1 file in which every task names a node, the default is to print
a runnable file for each task.`,
		Example: "  roiergasias split workflow.yaml\n  roiergasias split workflow.yaml -o mermaid",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.output != "" && !slices.Contains(formats, o.output) {
				return usagef(cmd, "unknown output format %q: use table or mermaid", o.output)
			}
			return a.split(o)
		},
	}
	takesFile(cmd, &o.path)
	addParamFlags(cmd, &o.Options)
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "the `FORMAT`: table, or mermaid for the graph")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (a *app) split(o splitOptions) error {
	doc, err := launch.LoadWith(o.path, &o.Options, a.reporter())
	if err != nil {
		return err
	}
	p, err := launch.Check(doc, plan.Laptop, a.reporter())
	if err != nil {
		return err
	}
	if o.output == "" && doc.Bare && doc.Legacy.Split() {
		return printTaskFiles(a.Out, doc.Legacy)
	}
	params := doc.Workflow.Spec.Params
	palette := terminal.PaletteFor(a.Out)
	lines := append(segmentTable(p, params).Lines(palette, 0), callLines(p, palette)...)
	if o.output == "mermaid" {
		lines = mermaidGraph(p, params)
	}
	_, err = fmt.Fprintln(a.Out, strings.Join(lines, "\n"))
	return err
}

// printTaskFiles keeps the layout of version 0.1, which scripts may read.
func printTaskFiles(w io.Writer, file *legacy.File) error {
	for i := range file.Tasks {
		if err := writeData(w, fmt.Sprintf(">>> printing workflow: %d >>>\n%s\n", i+1, file.TaskFile(i))); err != nil {
			return err
		}
	}
	return nil
}

func segmentTable(p *plan.Plan, params map[string]string) *terminal.Table {
	table := &terminal.Table{Header: []string{"SEGMENT", "STEPS", "AFTER", "NODE", "IMAGE", "WHY IT STARTS"}}
	for i, segment := range p.Segments {
		var steps, after []string
		for _, index := range segment.Steps {
			steps = append(steps, stepCaption(p.Steps[index])+groupCaption(p.Steps[index], params))
		}
		for _, parent := range p.Steps[segment.Steps[0]].Parents {
			after = append(after, strconv.Itoa(p.Steps[parent].Segment+1))
		}
		var row []terminal.Cell
		for _, text := range []string{strconv.Itoa(i + 1), strings.Join(steps, ", "), strings.Join(after, ", "), segment.Node, segment.Image, segment.Why} {
			row = append(row, terminal.Cell{Text: text})
		}
		table.Add(row...)
	}
	return table
}

func mermaidGraph(p *plan.Plan, params map[string]string) []string {
	// Steps go by number, since Mermaid reserves names such as end.
	lines := []string{"flowchart TD"}
	for i, segment := range p.Segments {
		title := fmt.Sprintf("segment %d", i+1)
		if segment.Node != "" {
			title += " on " + segment.Node
		}
		lines = append(lines, fmt.Sprintf("  subgraph segment%d [%s]", i+1, mermaidText(title)))
		for _, index := range segment.Steps {
			step := p.Steps[index]
			lines = append(lines, fmt.Sprintf("    step%d[%s]", index+1, mermaidText(stepCaption(step)+groupCaption(step, params)+fromFile(step))))
		}
		lines = append(lines, "  end")
	}
	for _, step := range p.Steps {
		arrow := "-->"
		if step.Finally {
			arrow = "-.->"
		} else if step.When != "" {
			arrow += "|" + mermaidText(step.When) + "|"
		}
		for _, parent := range step.Parents {
			lines = append(lines, fmt.Sprintf("  step%d %s step%d", parent+1, arrow, step.Index+1))
		}
	}
	return lines
}

// mermaidText quotes a label, with an entity for whatever Mermaid, Markdown or HTML could interpret.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,-=()×", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return `"` + out.String() + `"`
}

// stepCaption is a step's name and, for a sweep, how often it runs.
func stepCaption(step *plan.Step) string {
	switch count, known := step.Count(); {
	case !step.Sweep():
		return step.Name
	case known:
		return fmt.Sprintf("%s ×%d", step.Name, count)
	}
	return step.Name + " ×N"
}

// groupCaption follows the caption of a step with replicas.
func groupCaption(step *plan.Step, params map[string]string) string {
	switch count := step.Ranks(params); {
	case step.Replicas == "":
		return ""
	case count > 0:
		return fmt.Sprintf(" (group of %d)", count)
	}
	return " (group)"
}
