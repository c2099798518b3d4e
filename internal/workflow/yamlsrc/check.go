package yamlsrc

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// extent is the size of a node with its aliases expanded.
type extent struct{ nodes, bytes, depth int }

// checker finds the mistakes that any YAML document can have, such as a repeated key.
type checker struct {
	Errors
	bangs    [][2]int
	anchored map[*yaml.Node]extent // Only nodes that were measured to their end.
}

// measure visits each node once, so an alias bomb costs no more than its text.
// It reports false if the document is not safe to walk.
func (c *checker) measure(n *yaml.Node) (extent, bool) {
	if n.Kind == yaml.AliasNode {
		size, ok := c.anchored[n.Alias]
		if !ok {
			c.Add(n, "the alias *%s is inside its own anchor", n.Value)
		}
		return size, ok
	}
	c.checkTag(n)
	if n.Kind == yaml.MappingNode && len(n.Content) <= MaxNodes { // A larger one is refused below.
		c.checkKeys(n)
	}
	size := extent{nodes: 1, bytes: len(n.Value)}
	for _, child := range n.Content {
		inner, ok := c.measure(child)
		size = extent{size.nodes + inner.nodes, size.bytes + inner.bytes, max(size.depth, inner.depth+1)}
		if !ok || !c.withinLimits(child, size) {
			return size, false
		}
	}
	if n.Anchor != "" {
		c.anchored[n] = size
	}
	return size, true
}

func (c *checker) withinLimits(n *yaml.Node, size extent) bool {
	switch {
	case size.depth > MaxDepth:
		c.Add(n, "%s", tooDeep)
	case size.nodes > MaxNodes:
		c.Add(n, "%s", tooMany)
	case size.bytes > MaxExpandedBytes:
		c.Add(n, "the file's aliases expand to more than the limit of %d MiB", MaxExpandedBytes>>20)
	default:
		return true
	}
	return false
}

// checkTag refuses tags, which would silently swallow the start of a script such as "! grep x".
func (c *checker) checkTag(n *yaml.Node) {
	if n.Style&yaml.TaggedStyle != 0 && (!strings.HasPrefix(n.Tag, "!!") || n.Tag == "!!binary") {
		c.Add(n, "YAML reads %.80q as a tag, which is not supported; put text that starts with ! in quotes", n.Tag)
	} else if n.Kind == yaml.ScalarNode && c.startsWithBang(n) {
		c.Add(n, "YAML drops a leading !; put text that starts with ! in quotes")
	}
}

func (c *checker) startsWithBang(n *yaml.Node) bool {
	_, found := slices.BinarySearchFunc(c.bangs, n, func(at [2]int, n *yaml.Node) int { return cmp.Or(at[0]-n.Line, at[1]-n.Column) })
	return found
}

// bangs returns the line and column of each lone "!", in order. The parser drops this tag without a trace.
func (s *Source) bangs() [][2]int {
	var found [][2]int
	for line := 1; line <= len(s.lineStarts); line++ {
		text, column := s.Line(line), 0
		for i := range text {
			if column++; strings.HasPrefix(text[i:], "! ") {
				found = append(found, [2]int{line, column})
			}
		}
	}
	return found
}

func (c *checker) checkKeys(n *yaml.Node) {
	firstLine := make(map[string]int, len(n.Content)/2)
	for i := 0; i+1 < len(n.Content); i += 2 {
		written, key := n.Content[i], resolve(n.Content[i])
		switch line, repeated := firstLine[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			c.Add(written, `a key must be text, not %s; put text that starts with "{" or "[" in quotes`, Describe(key))
		case repeated:
			c.Add(written, "the key %.80q is repeated; it first appears on line %d", key.Value, line)
		default:
			firstLine[key.Value] = written.Line
		}
		if !isMerge(key) {
			continue
		}
		for _, source := range mergeSources(resolve(n.Content[i+1])) {
			if source.Kind != yaml.MappingNode {
				c.Add(n.Content[i+1], "<< merges maps, not %s", Describe(source))
			}
		}
	}
}
