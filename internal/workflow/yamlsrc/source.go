// Package yamlsrc reads YAML as people write and save it, within limits, and keeps every scalar's
// text and place so that mistakes can be pointed at.
package yamlsrc

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on a file. Each is above what Kubernetes would store.
const (
	MaxBytes         = 2 << 20
	MaxExpandedBytes = 16 << 20
	MaxNodes         = 250_000
	MaxDepth         = 100
)

var (
	tooDeep = fmt.Sprintf("the file is nested deeper than the limit of %d levels", MaxDepth)
	tooMany = fmt.Sprintf("the file holds more than the limit of %d keys and values, counting each use of an alias", MaxNodes)
)

// Source is a parsed file.
type Source struct {
	// Text is the file in UTF-8, with plain newlines and no byte order mark.
	Text string
	// Documents holds the root of each document that is not empty.
	Documents []*yaml.Node

	lineStarts []int
}

// Parse reads a file. Where it finds mistakes that leave the documents safe to walk, such as a
// repeated key, it returns both. If there is no document there is always a mistake.
func Parse(data []byte) (*Source, Errors) {
	text, errs := decodeText(data)
	source := newSource(text)
	if errs = append(errs, source.checkCharacters()...); len(errs) > 0 {
		return source, errs
	}
	roots, errs := source.parseDocuments()
	if len(errs) > 0 {
		return source, errs
	}
	c := checker{bangs: source.bangs(), anchored: map[*yaml.Node]extent{}}
	if _, ok := c.measure(&yaml.Node{Content: roots}); !ok {
		return source, c.Errors
	}
	for _, root := range roots {
		if root = resolve(root); !IsNull(root) {
			source.Documents = append(source.Documents, root)
		}
	}
	if len(source.Documents) == 0 {
		return source, Errors{{1, 1, "the file is empty"}}
	}
	return source, c.Errors
}

func (s *Source) parseDocuments() ([]*yaml.Node, Errors) {
	var roots []*yaml.Node
	input := &meteredInput{Reader: strings.NewReader(jsonAsYAML(withoutVersion(s.Text))), limit: maxTokens(s.Text)}
	decoder := yaml.NewDecoder(input)
	input.decoder = decoder
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if input.stopped || len(roots) > MaxNodes {
			return nil, Errors{{1, 1, tooMany}}
		} else if err != nil {
			return nil, Errors{s.explain(decoder, err)}
		}
		roots = append(roots, document.Content...)
	}
}
