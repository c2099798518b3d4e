package yamlsrc

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// explain restates the parser's error in a user's words, at the place that needs mending.
func (s *Source) explain(decoder *yaml.Decoder, err error) Error {
	problem := errorPrefix.ReplaceAllString(err.Error(), "")
	at, construct := mark(decoder, "parser", "problem_mark"), mark(decoder, "parser", "context_mark")
	line := s.Line(at.Line)
	has := func(part string) bool { return strings.Contains(problem, part) }
	if slip, ok := s.slipNear(at.Line); ok && !has("anchor") && !has("max depth") {
		return slip
	}
	switch {
	case has("unknown anchor"):
		return mark(decoder, "event", "start_mark").saying(problem + "; an anchor comes before its aliases, and text that starts with * needs quotes")
	case has("max depth"):
		return at.saying(tooDeep)
	case has("tab character"), strings.HasPrefix(s.Text[s.Offset(at.Line, at.Column):], "\t"):
		return at.saying("YAML does not allow a tab here; indent with spaces")
	case has("unexpected end of stream"), has("unexpected document indicator"):
		return construct.saying("this quote is never closed")
	case has("could not find expected ':'"):
		return construct.saying(`expected "key: value" here; check the colon, the space after it and the indentation`)
	case has("mapping values are not allowed"):
		return at.saying(`unexpected ":"; put text that holds ": " in quotes or under "|", or check this line's indentation`)
	case has("expected ',' or") && strings.Contains(line, "${{"):
		return at.saying("inside [ ] or { }, text that holds ${{ }} needs quotes")
	case has("expected ',' or"):
		return at.saying(fmt.Sprintf("%s for the bracket opened on line %d", problem, construct.Line))
	case has("expected key"), has("expected '-'"):
		return at.saying("this does not belong here; check the indentation, and that quotes go around a whole value")
	case has("unknown escape"), has("hexdecimal"):
		return at.saying(`unknown escape in double quotes; write \\ for a backslash, or use single quotes`)
	case has("cannot start any token"), has("alphabetic or numeric"):
		return at.saying("YAML reserves the first character of this text; put the text in quotes")
	}
	return at.saying("invalid YAML: " + problem)
}

// slips come with pasting and fast typing. The parser often trips over one only on the next line.
var slips = []struct {
	pattern *regexp.Regexp // Its group is the place.
	problem string
}{
	{regexp.MustCompile(`^[ -]*(?:[\w"]+:)?([\x{A0}\x{2007}\x{202F}\x{3000}])`), "this is a no-break or wide space, where YAML needs a plain one"},
	{regexp.MustCompile("^(```)"), "this is a Markdown fence; remove it and the one that closes it"},
	{regexp.MustCompile(`^\s*(//|/\*)`), "comments start with #, in JSON too"},
	{regexp.MustCompile(`^[ -]*[A-Za-z]\w*(:)[\w"'\[{][^:]*$`), "a space must follow the colon"},
}

func (s *Source) slipNear(line int) (Error, bool) {
	for _, near := range []int{line, line - 1} {
		text := s.Line(near)
		for _, slip := range slips {
			if at := slip.pattern.FindStringSubmatchIndex(text); at != nil {
				return Error{near, utf8.RuneCountInString(text[:at[2]]) + 1, slip.problem}, true
			}
		}
	}
	return Error{}, false
}

func (e Error) saying(problem string) Error {
	e.Problem = problem
	return e
}

// mark reads a position from the parser's own state, because its errors carry no column and often name the wrong line.
func mark(decoder *yaml.Decoder, part, name string) Error {
	return Error{Line: parserState(decoder, part, name, "line") + 1, Column: parserState(decoder, part, name, "column") + 1}
}

// parserState reads a number that the library keeps to itself. Should it rename these fields, the tests of positions fail.
func parserState(decoder *yaml.Decoder, path ...string) int {
	v := reflect.ValueOf(decoder)
	for _, field := range append([]string{"parser"}, path...) {
		if v = reflect.Indirect(v); v.Kind() != reflect.Struct {
			return 0
		}
		v = v.FieldByName(field)
	}
	if !v.CanInt() {
		return 0
	}
	return int(v.Int())
}
