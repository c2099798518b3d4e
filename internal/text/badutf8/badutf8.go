// Package badutf8 deals with bytes that are not UTF-8. JSON would turn each into U+FFFD without a word,
// so a value that holds one is refused, and a text that is only shown spells it out.
package badutf8

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Show writes each byte that is not UTF-8 as \xNN.
func Show(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for i, r := range text {
		if isBad(text, i, r) {
			fmt.Fprintf(&out, `\x%02x`, text[i])
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Check returns an error that names the first byte that is not UTF-8, or nil.
func Check(text string) error {
	for i, r := range text {
		if isBad(text, i, r) {
			return fmt.Errorf("the byte 0x%02X is not UTF-8", text[i])
		}
	}
	return nil
}

func isBad(text string, i int, r rune) bool {
	return r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError))
}
