// Package yamlsrc reads YAML as people write and save it, within limits, and keeps every scalar's
// text and place so that mistakes can be pointed at.
package yamlsrc

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/roiergasias/roiergasias/internal/text/decode"
)

// The limits on a file. Each is above what Kubernetes would store.
const (
	MaxBytes         = 2 << 20
	MaxExpandedBytes = 16 << 20
	MaxNodes         = 250_000
	MaxDepth         = 100
	// MaxPunctuation is the most characters that can start a key or a value. The parser has no limit
	// on nodes, so this one bounds its time and memory before it starts.
	MaxPunctuation = 2 * MaxNodes
)

var (
	tooDeep  = fmt.Sprintf("the file is nested deeper than the limit of %d levels", MaxDepth)
	tooMany  = fmt.Sprintf("the file holds more than the limit of %d keys and values, counting each use of an alias", MaxNodes)
	tooDense = fmt.Sprintf("the file has more than %d commas, colons, brackets and list dashes, which is too many for the limit of %d keys and values; "+
		"move data into a file of its own", MaxPunctuation, MaxNodes)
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
	if len(data) > MaxBytes {
		return newSource(""), Errors{{1, 1, fmt.Sprintf("the file is larger than the limit of %d MiB", MaxBytes>>20)}}
	}
	text, err := decode.Text(data)
	source := newSource(text)
	if err != nil {
		return source, Errors{{1, 1, err.Error()}}
	}
	if countPunctuation(text) > MaxPunctuation {
		if strings.Contains(errorOf(text[:maxSearched]), maxDepthExceeded) {
			return source, Errors{{1, 1, tooDeep}}
		}
		return source, Errors{{1, 1, tooDense}}
	}
	if errs := source.checkCharacters(); len(errs) > 0 {
		return source, errs
	}
	text = jsonAsYAML(withoutVersion(text))
	roots, err := parseDocuments(text)
	if err != nil {
		return source, Errors{newSource(text).explain(err)}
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

// blockHeader matches a line after which the more indented lines are text, such as a script or an inline file.
var blockHeader = regexp.MustCompile(`: +[|>][-+1-9]*\s*$`)

func countPunctuation(text string) (count int) {
	textBelow := math.MaxInt
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " ")
		if len(line)-len(content) > textBelow || content == "\n" {
			continue
		}
		if textBelow = math.MaxInt; strings.ContainsAny(line, "|>") && blockHeader.MatchString(line) {
			textBelow = len(line) - len(strings.TrimLeft(line, " -"))
		}
		for _, sign := range []string{",", ":", "?", "[", "{", "- ", "-\t", "-\n"} {
			count += strings.Count(content, sign)
		}
	}
	return count
}

func parseDocuments(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}
