package yamlsrc

import (
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// meteredInput fails once its decoder, which reads a little at a time, has passed a number of tokens.
// Building nodes is nearly all the cost of a file that has too many, and the parser does not count those.
type meteredInput struct {
	io.Reader
	decoder *yaml.Decoder
	limit   int
	stopped bool
}

func (m *meteredInput) Read(p []byte) (int, error) {
	if m.stopped = parserState(m.decoder, "parser", "tokens_parsed") > m.limit; m.stopped {
		return 0, errors.New(tooMany)
	}
	return m.Reader.Read(p)
}

// maxTokens returns a number of tokens that text cannot pass unless it has more than MaxNodes.
// A key or a value takes up to three with its punctuation. Anchors, tags, directives and ends of documents
// come on top, so there is one more for whatever looks like the start of one.
func maxTokens(text string) int {
	limit, previous := 3*MaxNodes, '\n'
	for i, r := range text {
		starts := r == '&' || r == '!' || r == '%' || strings.HasPrefix(text[i:], "...")
		if starts && strings.ContainsRune(" \t[{,:?"+lineBreaks+byteOrderMark, previous) {
			limit++
		}
		previous = r
	}
	return limit
}
