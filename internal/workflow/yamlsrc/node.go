package yamlsrc

import "go.yaml.in/yaml/v3"

// Pair is an entry of a map.
type Pair struct{ Key, Value *yaml.Node }

// Pairs returns a map's entries, with aliases followed and << merges applied.
// If a key is repeated, which Parse reports, the first one wins.
func Pairs(n *yaml.Node) []Pair {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	pairs, seen := make([]Pair, 0, len(n.Content)/2), make(map[string]bool, len(n.Content)/2)
	walk(n, func(pair Pair) bool {
		if !seen[pair.Key.Value] {
			seen[pair.Key.Value], pairs = true, append(pairs, pair)
		}
		return true
	})
	return pairs
}

// Lookup finds one entry of Pairs by its key, without building the whole list.
func Lookup(n *yaml.Node, name string) (found Pair, ok bool) {
	walk(n, func(pair Pair) bool {
		if ok = pair.Key.Value == name; ok {
			found = pair
		}
		return !ok
	})
	return found, ok
}

// walk visits a map's own entries and then those that it merges, until visit returns false.
// It reports whether it got to the end.
func walk(n *yaml.Node, visit func(Pair) bool) bool {
	var merged []*yaml.Node
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), resolve(n.Content[i+1])
		if isMerge(key) {
			merged = append(merged, mergeSources(value)...)
		} else if key.Kind == yaml.ScalarNode && !visit(Pair{key, value}) {
			return false
		}
	}
	for _, source := range merged {
		if !walk(source, visit) {
			return false
		}
	}
	return true
}

// Items returns a list's items, with aliases followed.
func Items(n *yaml.Node) []*yaml.Node {
	if n.Kind != yaml.SequenceNode {
		return nil
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = resolve(item)
	}
	return items
}

// Item finds one of Items, without building the whole list.
func Item(n *yaml.Node, index int) (*yaml.Node, bool) {
	if n.Kind != yaml.SequenceNode || index < 0 || index >= len(n.Content) {
		return nil, false
	}
	return resolve(n.Content[index]), true
}

// IsNull reports whether n is null, ~ or nothing at all.
func IsNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

var kindNames = map[yaml.Kind]string{yaml.ScalarNode: "text", yaml.SequenceNode: "a list", yaml.MappingNode: "a map"}

// Describe says what n is, for a message.
func Describe(n *yaml.Node) string {
	switch {
	case !IsNull(n):
		return kindNames[n.Kind]
	case n.Value == "":
		return "empty"
	default:
		return "null"
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

func mergeSources(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return Items(value)
	}
	return []*yaml.Node{value}
}
