package code

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// pattern is one line of an ignore file, as gitignore(5) defines it. The glob libraries each
// differ from git somewhere: braces, character classes, or what "dir/**" says of dir itself.
type pattern struct {
	file, text string // where and how it is written
	base       string // the ignore file's directory, with a final slash
	glob       *regexp.Regexp
	negated    bool
	dirOnly    bool
	anchored   bool
	// route holds the parts between the slashes of a ! pattern that can reach into an ignored directory.
	route []string
}

// parsePattern returns false for a comment, and for a line that can match nothing.
func parsePattern(file, line string) (*pattern, bool) {
	if strings.HasPrefix(line, "#") {
		return nil, false
	}
	p := &pattern{file: file, text: trimSpaces(line), base: bytewise(withSlash(filepath.Dir(file)))}
	line, p.negated = strings.CutPrefix(p.text, "!")
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	if p.negated && p.anchored && !strings.HasPrefix(line, "**") {
		p.route = strings.Split(line, "/")
	}
	p.glob = compileGlob(line)
	return p, p.glob != nil
}

// compileGlob returns nil for a glob that can match nothing.
func compileGlob(glob string) *regexp.Regexp {
	expr, ok := translate(glob)
	if !ok || expr == "" {
		return nil
	}
	compiled, _ := regexp.Compile("(?s)^" + expr + "$")
	return compiled
}

// next returns the entry of dir that the pattern's route leads to, if any. If every is true, it may lead to any.
func (p *pattern) next(dir string) (name string, every bool) {
	if p.route == nil {
		return "", false
	}
	route := p.route
	for part := range strings.FieldsFuncSeq(strings.TrimPrefix(bytewise(withSlash(dir)), p.base), func(r rune) bool { return r == '/' }) {
		if strings.HasPrefix(route[0], "**") {
			return "", true
		}
		if glob := compileGlob(route[0]); glob == nil || !glob.MatchString(part) || len(route) == 1 {
			return "", false
		}
		route = route[1:]
	}
	switch name = route[0]; {
	case strings.ContainsAny(name, `*?[\`):
		return "", true
	case name == "." || name == "..":
		return "", false
	}
	return name, false
}

func (p *pattern) matches(path string, isDir bool) bool {
	if p.dirOnly && !isDir {
		return false
	}
	if p.anchored {
		return p.glob.MatchString(strings.TrimPrefix(path, p.base))
	}
	return p.glob.MatchString(path[strings.LastIndexByte(path, '/')+1:])
}

// trimSpaces drops trailing spaces, but for one that a backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

// bytewise turns each byte into a character of its own, since git matches bytes.
func bytewise(s string) string {
	var out strings.Builder
	for i := range len(s) {
		out.WriteRune(rune(s[i]))
	}
	return out.String()
}

func literal(c byte) string { return fmt.Sprintf(`\x{%x}`, c) }

// translate turns a glob into a regular expression, which cannot take exponential time.
func translate(glob string) (string, bool) {
	var expr strings.Builder
	for i := 0; i < len(glob); {
		piece, length := literal(glob[i]), 1
		switch glob[i] {
		case '*':
			piece, length = translateStars(glob[i:], i == 0 || glob[i-1] == '/')
		case '?':
			piece = "[^/]"
		case '[':
			if piece, length = translateClass(glob[i:]); length == 0 {
				return "", false
			}
		case '\\':
			if i+1 == len(glob) {
				return "", false
			}
			piece, length = literal(glob[i+1]), 2
		}
		expr.WriteString(piece)
		i += length
	}
	return expr.String(), true
}

func translateStars(glob string, startsName bool) (expr string, length int) {
	rest := strings.TrimLeft(glob, "*")
	stars := len(glob) - len(rest)
	switch {
	case stars == 1 || !startsName:
	case rest == "" || strings.HasPrefix(rest, `\/`):
		return ".*", stars
	case rest[0] == '/':
		return "(?:.*/)?", stars + 1
	}
	return "[^/]*", stars
}

var namedClass = regexp.MustCompile(`^\[:[^]]*:\]`)

// translateClass reads a bracket expression. The length is zero if it is malformed.
func translateClass(glob string) (expr string, length int) {
	first := 1
	negated := strings.HasPrefix(glob, "[!") || strings.HasPrefix(glob, "[^")
	if negated {
		first++
	}
	var members strings.Builder
	for i := first; i < len(glob); {
		if glob[i] == ']' && i > first {
			return spellClass(members.String(), negated), i + 1
		}
		if name := namedClass.FindString(glob[i:]); name != "" {
			members.WriteString(name)
			i += len(name)
			continue
		}
		var low, high byte
		low, i = classMember(glob, i)
		members.WriteString(literal(low))
		if i+1 < len(glob) && glob[i] == '-' && glob[i+1] != ']' {
			if high, i = classMember(glob, i+1); high > low {
				members.WriteString("-" + literal(high))
			}
		}
	}
	return "", 0
}

func classMember(glob string, i int) (c byte, next int) {
	if glob[i] == '\\' && i+1 < len(glob) {
		i++
	}
	return glob[i], i + 1
}

// spellClass lists the bytes that a class matches, which never include the slash.
func spellClass(members string, negated bool) string {
	const nothing = `\x{100}` // No byte is this large.
	class, err := regexp.Compile("[" + members + "]")
	if err != nil {
		return nothing
	}
	var matched strings.Builder
	for c := range 256 {
		if c != '/' && class.MatchString(string(rune(c))) != negated {
			matched.WriteString(literal(byte(c)))
		}
	}
	return "[" + matched.String() + nothing + "]"
}
