// Package terminal draws for people: colours, tables and a live region, with plain text wherever the
// output is not a terminal. It also makes untrusted text safe to show.
package terminal

import (
	"io"
	"os"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"
)

// Style is the meaning of a piece of text, from which its looks follow.
type Style int

// The styles.
const (
	Plain Style = iota
	Bold
	Faint
	Good
	Bad
	Warning
	Active
)

// Only the terminal's own sixteen colours are used, so that light and dark themes both stay readable.
var styles = map[Style]lipgloss.Style{
	Bold:    lipgloss.NewStyle().Bold(true),
	Faint:   lipgloss.NewStyle().Faint(true),
	Good:    lipgloss.NewStyle().Foreground(lipgloss.Green),
	Bad:     lipgloss.NewStyle().Foreground(lipgloss.Red),
	Warning: lipgloss.NewStyle().Foreground(lipgloss.Yellow),
	Active:  lipgloss.NewStyle().Foreground(lipgloss.Cyan),
}

// Palette paints text. The zero value leaves it plain.
type Palette struct{ colour bool }

// PaletteFor returns a Palette that paints if w is a terminal and NO_COLOR is not set.
func PaletteFor(w io.Writer) Palette {
	return Palette{colour: CanDraw(w) && os.Getenv("NO_COLOR") == ""}
}

// Paint returns one line of text in a style.
func (p Palette) Paint(style Style, text string) string {
	if !p.colour || style == Plain || text == "" {
		return text
	}
	return styles[style].Render(text)
}

type file interface{ Fd() uintptr }

// Is reports whether a stream is a terminal.
func Is(stream any) bool {
	f, ok := stream.(file)
	return ok && term.IsTerminal(int(f.Fd()))
}

// CanDraw reports whether w is a terminal that understands escape sequences.
func CanDraw(w io.Writer) bool {
	return Is(w) && os.Getenv("TERM") != "dumb"
}

// Size returns the columns and rows of w, or zeros if it is not a terminal.
func Size(w io.Writer) (width, height int) {
	f, ok := w.(file)
	if !ok {
		return 0, 0
	}
	width, height, err := term.GetSize(int(f.Fd()))
	switch {
	case err != nil:
		return 0, 0
	case width == 0 || height == 0: // A pseudo-terminal that nobody gave a size.
		return 80, 24
	}
	return width, height
}
