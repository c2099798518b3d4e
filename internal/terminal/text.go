package terminal

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Text spells out every control character but newline and tab, so that the text cannot move the
// cursor, change colours, reorder a line or send the terminal a command.
func Text(text string) string {
	return escape(text, func(r rune) bool { return r != '\n' && r != '\t' && controls(r) })
}

// Line is Text for a place that has one line: it spells out newlines and tabs too.
func Line(text string) string {
	return escape(text, controls)
}

func controls(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func escape(text string, unsafe func(rune) bool) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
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
	return Text(ansi.Strip(string(lastState([]byte(strings.TrimSuffix(line, "\n"))))))
}
