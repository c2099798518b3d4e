package legacy

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// TaskFile returns task i as a version 0.1 file of its own, with the variables set before it.
// Scripts read this from `split`, so its layout is fixed.
func (f *File) TaskFile(i int) string {
	environment := slices.Clone(f.Environment)
	for _, step := range f.environmentStepsBefore(i) {
		for _, variable := range slices.Concat(step.Entries...) {
			environment = append(environment, Entry{variable})
		}
	}
	task := f.Tasks[i]
	root := mapping(text("version"), text("0.1"))
	if len(environment) > 0 {
		root.Content = append(root.Content, text("environment"), list(environment, Entry.node))
	}
	root.Content = append(root.Content,
		text("task"), list([]Task{task}, Task.node),
		text("node"), text(task.Node))
	out, err := yaml.Marshal(root)
	if err != nil {
		panic(err) // The tree holds only maps, lists and valid text.
	}
	return string(out)
}

func (t Task) node() *yaml.Node {
	return mapping(text("node"), text(t.Node), text("sequential"), list(t.Steps, Step.node))
}

func (s Step) node() *yaml.Node {
	if s.Kind == Environment {
		return mapping(text(string(s.Kind)), list(s.Entries, Entry.node))
	}
	return mapping(text(string(s.Kind)), list(s.Texts, text))
}

func (e Entry) node() *yaml.Node {
	n := mapping()
	for _, variable := range e {
		n.Content = append(n.Content, text(variable.Name), text(variable.Value))
	}
	return n
}

func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

func list[T any](items []T, node func(T) *yaml.Node) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range items {
		n.Content = append(n.Content, node(item))
	}
	return n
}

func text(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	// The encoder leaves << bare, and writes block scalars that start with white space wrongly.
	if value == "<<" || strings.Contains(value, "\n") && strings.IndexFunc(value, unicode.IsSpace) == 0 ||
		strings.ContainsAny(value, "\u0085\u2028\u2029") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
