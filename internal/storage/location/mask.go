package location

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var passwordInText = regexp.MustCompile(`(://[^/:@\s]*:)(\S+)@`)

// MaskPasswords hides the passwords of all URLs in a text. Each character becomes a star, so columns stay right.
func MaskPasswords(text string) string {
	return passwordInText.ReplaceAllStringFunc(text, func(match string) string {
		parts := passwordInText.FindStringSubmatch(match)
		return parts[1] + strings.Repeat("*", utf8.RuneCountInString(parts[2])) + "@"
	})
}
