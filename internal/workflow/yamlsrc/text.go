package yamlsrc

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = '\uFEFF'

// checkCharacters finds the first character that the parser would misread, or refuse without saying where.
func (s *Source) checkCharacters() Errors {
	text := s.Text
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return Errors{s.errorAt(i, fmt.Sprintf("the byte 0x%02X is not UTF-8; save the file as UTF-8", text[i]))}
		case r < ' ' && r != '\t' && r != '\n', r >= 0x7f && r < 0xa0 && r != 0x85, r == 0xfffe, r == 0xffff:
			return Errors{s.errorAt(i, fmt.Sprintf("YAML does not allow the control character %U", r))}
		case r == byteOrderMark && (i == 0 || text[i-1] == '\n'):
			return Errors{s.errorAt(i, "this line starts with an invisible byte order mark (U+FEFF), as happens when files are joined; remove it")}
		}
	}
	return nil
}

var versionDirective = regexp.MustCompile(`\A((?:#.*\n|\n)*)%YAML 1\.2`)

// withoutVersion turns the directive "%YAML 1.2", which the parser refuses, into a comment.
func withoutVersion(text string) string { return versionDirective.ReplaceAllString(text, "$1#") }

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\.`)

// jsonAsYAML rewrites the parts of JSON that the YAML parser refuses: tabs, \/ and surrogate pairs.
func jsonAsYAML(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return jsonEscape.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), func(escape string) string {
		var decoded string
		if escape == `\/` {
			return "/"
		}
		if len(escape) == 2 || json.Unmarshal([]byte(`"`+escape+`"`), &decoded) != nil {
			return escape
		}
		return strings.Trim(strconv.QuoteToASCII(decoded), `"`)
	})
}
