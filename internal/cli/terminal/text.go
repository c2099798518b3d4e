package terminal

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/roiergasias/roiergasias/internal/text/badutf8"
)

// Text spells out every control character but newline and tab, so that the text cannot move the
// cursor, change colours, reorder a line or send the terminal a command. Bytes that are not UTF-8 become \xNN.
func Text(text string) string {
	return escape(text, func(r rune) bool { return r != '\n' && r != '\t' && controls(r) })
}

// Line is Text for a place that has one line: it spells out newlines and tabs too.
func Line(text string) string {
	return escape(text, controls)
}

// JSON writes the control characters that a JSON encoder leaves in its strings as \uNNNN. The text keeps its meaning.
func JSON(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r >= ' ' && controls(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// TextFor returns Text if w is a terminal, and otherwise the text as it is.
func TextFor(w io.Writer, text string) string {
	if Is(w) {
		return Text(text)
	}
	return text
}

func controls(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func escape(text string, unsafe func(rune) bool) string {
	text = badutf8.Show(text)
	if !strings.ContainsFunc(text, unsafe) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Visible returns what a terminal would leave on show of a line of a script's output: without its
// colours, and after its last carriage return.
func Visible(line string) string {
	return Text(ansi.Strip(badutf8.Show(string(lastState([]byte(strings.TrimSuffix(line, "\n")))))))
}
