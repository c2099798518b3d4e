package yamlsrc

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// lineBreaks are the characters at which the YAML parser starts a new line.
const lineBreaks = "\n\u0085\u2028\u2029"

func newSource(text string) *Source {
	s := &Source{Text: text, lineStarts: []int{0}}
	for i, r := range text {
		if r == '\n' || r >= utf8.RuneSelf && strings.ContainsRune(lineBreaks, r) {
			s.lineStarts = append(s.lineStarts, i+utf8.RuneLen(r))
		}
	}
	return s
}

// Line returns a line's text without its end, or "" if there is no such line.
func (s *Source) Line(line int) string {
	switch {
	case line < 1 || line > len(s.lineStarts):
		return ""
	case line == len(s.lineStarts):
		return s.Text[s.lineStarts[line-1]:]
	}
	return strings.TrimRight(s.Text[s.lineStarts[line-1]:s.lineStarts[line]], lineBreaks)
}

// Offset returns the index in Text of a line and column.
func (s *Source) Offset(line, column int) int {
	if line < 1 || line > len(s.lineStarts) {
		return len(s.Text)
	}
	text := s.Line(line)
	for i := range text {
		if column--; column <= 0 {
			return s.lineStarts[line-1] + i
		}
	}
	return s.lineStarts[line-1] + len(text)
}

func (s *Source) errorAt(offset int, problem string) Error {
	line := sort.SearchInts(s.lineStarts, offset+1)
	return Error{line, utf8.RuneCountInString(s.Text[s.lineStarts[line-1]:offset]) + 1, problem}
}

// Inside returns the line and column at which byte offset of a scalar's value was written.
// Folding and indentation change only white space, so it counts the other characters.
func (s *Source) Inside(n *yaml.Node, offset int) (line, column int) {
	if n.Kind != yaml.ScalarNode || offset < 0 || offset > len(n.Value) {
		return n.Line, n.Column
	}
	remaining := 0
	for _, r := range n.Value[:offset] {
		if !unicode.IsSpace(r) {
			remaining++
		}
	}
	wanted, _ := utf8.DecodeRuneInString(n.Value[offset:])
	onSpace := offset == len(n.Value) || unicode.IsSpace(wanted)
	at := s.contentStart(n)
	for at < len(s.Text) {
		r, width := character(s.Text[at:], n.Style)
		if remaining == 0 && (r == wanted || onSpace && wanted != '\t' || !unicode.IsSpace(r)) {
			break
		}
		if !unicode.IsSpace(r) {
			remaining--
		}
		at += width
	}
	place := s.errorAt(at, "")
	return place.Line, place.Column
}

// contentStart skips a scalar's anchor, tag, opening quote or block header.
func (s *Source) contentStart(n *yaml.Node) int {
	rest := s.Text[s.Offset(n.Line, n.Column):]
	for strings.HasPrefix(rest, "&") || strings.HasPrefix(rest, "!") {
		rest = strings.TrimLeftFunc(strings.TrimLeftFunc(rest, func(r rune) bool { return !unicode.IsSpace(r) }), unicode.IsSpace)
	}
	switch {
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		_, rest, _ = strings.Cut(rest, "\n")
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 && rest != "":
		rest = rest[1:]
	}
	return len(s.Text) - len(rest)
}

var escapeWidths = map[byte]int{'x': 4, 'u': 6, 'U': 10}

// character reads one character of a scalar's source. For an escape it tells only whether it is white space.
func character(text string, style yaml.Style) (r rune, width int) {
	switch {
	case style&yaml.SingleQuotedStyle != 0 && strings.HasPrefix(text, "''"):
		return '\'', 2
	case style&yaml.DoubleQuotedStyle != 0 && len(text) > 1 && text[0] == '\\':
		if strings.IndexByte("ntrvfN_LP \t\n", text[1]) >= 0 {
			return ' ', 2
		}
		return '\\', min(len(text), max(2, escapeWidths[text[1]]))
	}
	return utf8.DecodeRuneInString(text)
}
