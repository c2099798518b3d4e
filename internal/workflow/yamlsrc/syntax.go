package yamlsrc

import (
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// parserError splits the parser's error into a line, if it names one, and the problem.
var parserError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// explain restates the parser's error in a user's words, at the place to fix.
func (s *Source) explain(err error) Error {
	parts := parserError.FindStringSubmatch(err.Error())
	problem := parts[2]
	named, _ := strconv.Atoi(parts[1])
	at := Error{Line: max(named, 1), Column: 1}
	if len(s.Text) <= maxSearched {
		at = s.locate(problem)
	}
	offset := s.Offset(at.Line, at.Column)
	has := func(part string) bool { return strings.Contains(problem, part) }
	if typo, ok := s.typoNear(at.Line); ok && !has("anchor") && !has(maxDepthExceeded) {
		return typo
	}
	switch {
	case has("unknown anchor"):
		return s.backTo("*", at).saying(problem + "; an anchor comes before its aliases, and text that starts with * needs quotes")
	case has(maxDepthExceeded):
		return at.saying(tooDeep)
	case has("tab character"), strings.HasPrefix(s.Text[offset:], "\t"):
		return at.saying("YAML does not allow a tab here; indent with spaces")
	case has(unclosedQuote), has("unexpected document indicator"):
		return at.saying("this quote is never closed")
	case has("could not find expected ':'"):
		return at.saying(`expected "key: value" here; check the colon, the space after it and the indentation`)
	case has("mapping values are not allowed"):
		return at.saying(`unexpected ":"; put text that holds ": " in quotes or under "|", or check this line's indentation`)
	case has(unclosedBracket) && strings.HasSuffix(s.Text[:offset], "$"):
		return at.saying("inside [ ] or { }, text that holds ${{ }} needs quotes")
	case has(unclosedBracket):
		return at.saying(problem + " for the bracket opened on line " + parserError.FindStringSubmatch(errorOf(s.Text))[1])
	case has("expected key"), has("expected '-'"):
		return at.saying("this does not belong here; check the indentation, and that quotes go around a whole value")
	case has("unknown escape"), has("hexdecimal"):
		return s.backTo(`\`, at).saying(`unknown escape in double quotes; write \\ for a backslash, or use single quotes`)
	case has("cannot start any token"), has("alphabetic or numeric"):
		return at.saying("YAML reserves the first character of this text; put the text in quotes")
	}
	return at.saying("invalid YAML: " + problem)
}

const (
	// maxSearched is the size of the largest file in which locate is used, since it parses the file about 20 times.
	maxSearched = 64 << 10
	// These are parts of the parser's errors.
	unclosedQuote    = "unexpected end of stream"
	unclosedBracket  = "expected ',' or"
	maxDepthExceeded = "max depth"
)

// locate finds the place of a syntax error. The parser gives no column, and its line is often that of the
// enclosing map. So locate searches for the shortest start of the text that fails in the same way.
func (s *Source) locate(problem string) Error {
	want, end := errorOf(s.Text), "\n"
	if strings.Contains(problem, unclosedBracket) {
		end = "\n,," // Every cut inside the brackets leaves them open. This makes it fail in another way.
	}
	failsBy := func(offset int) bool { return errorOf(s.Text[:offset]+end) == want }
	last := s.errorAt(len(strings.TrimRight(s.Text, " \n")), "")
	line := 1 + sort.Search(last.Line-1, func(i int) bool { return failsBy(s.Offset(i+2, 1)) })
	before := s.Text[:s.Offset(line, 1)]
	if !strings.Contains(problem, unclosedQuote) && strings.Contains(errorOf(before), unclosedQuote) {
		return newSource(before).locate(unclosedQuote) // A stray quote above reaches into this line.
	}
	column := 1 + sort.Search(utf8.RuneCountInString(s.Line(line)), func(i int) bool { return failsBy(s.Offset(line, i+2)) })
	return Error{Line: line, Column: column}
}

// errorOf returns the parser's error for text. It adds a first line, because the parser never names line 1.
func errorOf(text string) string {
	_, err := parseDocuments("\n" + text)
	return fmt.Sprint(err)
}

// backTo moves a place back to the nearest sign on its line, if there is one.
func (s *Source) backTo(sign string, at Error) Error {
	start := s.Offset(at.Line, 1)
	if i := strings.LastIndex(s.Text[start:s.Offset(at.Line, at.Column)], sign); i >= 0 {
		return s.errorAt(start+i, "")
	}
	return at
}

// typos are common mistakes of pasting and typing. The parser often notices one only on the next line.
var typos = []struct {
	pattern *regexp.Regexp // Its group is the place.
	problem string
}{
	{regexp.MustCompile(`^[ -]*(?:[\w"]+:)?([\x{A0}\x{2007}\x{202F}\x{3000}])`), "this is a no-break or wide space, where YAML needs a plain one"},
	{regexp.MustCompile("^(```)"), "this is a Markdown fence; remove it and the one that closes it"},
	{regexp.MustCompile(`^\s*(//|/\*)`), "comments start with #, in JSON too"},
	{regexp.MustCompile(`^[ -]*[A-Za-z]\w*(:)[\w"'\[{][^:]*$`), "a space must follow the colon"},
}

func (s *Source) typoNear(line int) (Error, bool) {
	for _, near := range []int{line, line - 1} {
		text := s.Line(near)
		for _, typo := range typos {
			if at := typo.pattern.FindStringSubmatchIndex(text); at != nil {
				return Error{near, utf8.RuneCountInString(text[:at[2]]) + 1, typo.problem}, true
			}
		}
	}
	return Error{}, false
}

func (e Error) saying(problem string) Error {
	e.Problem = problem
	return e
}
