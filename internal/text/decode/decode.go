// Package decode turns the bytes of a user's file into text. It reads UTF-8, and UTF-16 that starts with
// a byte order mark. It never guesses an encoding.
package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader returns r's text in UTF-8, without a leading byte order mark.
// Bytes that are not valid UTF-8 stay as they are, for the caller to accept or refuse.
func Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Text is Reader for a whole file, and also turns every line end into LF.
func Text(data []byte) (string, error) {
	decoded, err := io.ReadAll(Reader(bytes.NewReader(data)))
	text := lineEnds.Replace(string(decoded))
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf("line %d has a NUL byte, as files in UTF-32 or in UTF-16 without a byte order mark do; save the file as UTF-8",
			strings.Count(before, "\n")+1)
	}
	// The UTF-16 decoder writes U+FFFD in place of what it cannot read.
	if !utf8.Valid(data) && utf8.ValidString(text) && strings.ContainsRune(text, utf8.RuneError) {
		return "", errors.New("the file starts as UTF-16 but holds half a character; save it as UTF-8")
	}
	return text, err
}
