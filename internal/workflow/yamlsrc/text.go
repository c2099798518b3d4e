package yamlsrc

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

var plainLines = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// decodeText undoes what editors and shells do to a file when they save it.
func decodeText(data []byte) (string, Errors) {
	if len(data) > MaxBytes {
		return "", Errors{{1, 1, fmt.Sprintf("the file is larger than the limit of %d MiB", MaxBytes>>20)}}
	}
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		return "", Errors{{1, 1, "the file is in UTF-32; save it as UTF-8"}}
	}
	text := string(data)
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", Errors{{1, 1, "the file starts as UTF-16 but ends in half a character; save it as UTF-8"}}
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		decoded := utf16.Decode(units)
		if !slices.Equal(utf16.Encode(decoded), units) {
			return "", Errors{{1, 1, "the file starts as UTF-16 but holds half a character; save it as UTF-8"}}
		}
		text = string(decoded)
	}
	text = strings.TrimLeft(plainLines.Replace(text), byteOrderMark)
	// Files that were joined have a mark at the start of each part.
	return strings.ReplaceAll(text, "\n"+byteOrderMark, "\n"), nil
}

// utf16Order knows UTF-16 by its mark, or by the zero byte of a first character in ASCII.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

// checkCharacters finds what the parser would refuse without saying where.
func (s *Source) checkCharacters() Errors {
	text := s.Text
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			return Errors{s.errorAt(i, fmt.Sprintf("the byte 0x%02X is not UTF-8; save the file as UTF-8", text[i]))}
		case r < ' ' && r != '\t' && r != '\n', r >= 0x7f && r < 0xa0 && r != 0x85, r == 0xfffe, r == 0xffff:
			return Errors{s.errorAt(i, fmt.Sprintf("YAML does not allow the control character %U", r))}
		}
	}
	return nil
}

var versionDirective = regexp.MustCompile(`\A((?:#.*\n|\n)*)%YAML 1\.2`)

// withoutVersion makes a comment of "%YAML 1.2", the one version that the parser refuses to be told.
func withoutVersion(text string) string { return versionDirective.ReplaceAllString(text, "$1#") }

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\.`)

// jsonAsYAML rewrites the parts of JSON that the YAML parser refuses: tabs, \/ and surrogate pairs.
func jsonAsYAML(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return jsonEscape.ReplaceAllStringFunc(strings.ReplaceAll(text, "\t", " "), func(escape string) string {
		var decoded string
		if escape[1] != '/' && len(escape) == 2 || json.Unmarshal([]byte(`"`+escape+`"`), &decoded) != nil {
			return escape
		}
		return strings.Trim(strconv.QuoteToASCII(decoded), `"`)
	})
}
