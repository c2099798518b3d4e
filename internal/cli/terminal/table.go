package terminal

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const (
	gap      = 2
	ellipsis = "…"
	// narrowest is the width below which a column is not squeezed.
	narrowest = 12
)

// Cell is one field of a table. Its text may come from anywhere: it is shown through Line.
type Cell struct {
	Text  string
	Style Style
}

// Table aligns rows of cells. A column with nothing under its heading is left out.
type Table struct {
	Header []string
	Rows   [][]Cell
	// Fixed is the number of leading columns that are never cut short.
	Fixed int
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Lines lays the table out. With a width above 0, it cuts the widest columns short to fit.
func (t *Table) Lines(palette Palette, width int) []string {
	widths := t.measure()
	t.squeeze(widths, width)
	lines := make([]string, 0, len(t.Rows)+1)
	if t.Header != nil {
		header := make([]Cell, len(t.Header))
		for i, text := range t.Header {
			header[i] = Cell{text, Faint}
		}
		lines = append(lines, layOut(header, widths, palette))
	}
	for _, row := range t.Rows {
		lines = append(lines, layOut(row, widths, palette))
	}
	return lines
}

func (t *Table) measure() []int {
	var widths []int
	for _, row := range t.Rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], Width(Line(cell.Text)))
		}
	}
	for i, text := range t.Header {
		if i < len(widths) && widths[i] > 0 {
			widths[i] = max(widths[i], Width(Line(text)))
		}
	}
	return widths
}

func (t *Table) squeeze(widths []int, room int) {
	if room <= 0 || t.Fixed >= len(widths) {
		return
	}
	excess := -gap - room
	for i, width := range widths {
		widths[i] = min(width, max(room, narrowest))
		if width > 0 {
			excess += widths[i] + gap
		}
	}
	for flexible := widths[t.Fixed:]; excess > 0 && slices.Max(flexible) > narrowest; excess-- {
		flexible[slices.Index(flexible, slices.Max(flexible))]--
	}
}

func layOut(row []Cell, widths []int, palette Palette) string {
	var line strings.Builder
	padding := 0
	for i, cell := range row {
		if i >= len(widths) || widths[i] == 0 {
			continue
		}
		text := Cut(Line(cell.Text), widths[i])
		if text != "" {
			line.WriteString(strings.Repeat(" ", padding))
			line.WriteString(palette.Paint(cell.Style, text))
			padding = 0
		}
		padding += widths[i] - Width(text) + gap
	}
	return line.String()
}

// Width returns the number of columns that a line takes.
func Width(line string) int { return ansi.StringWidth(line) }

// Cut shortens a line to a width, and marks the cut.
func Cut(line string, width int) string { return ansi.Truncate(line, width, ellipsis) }
