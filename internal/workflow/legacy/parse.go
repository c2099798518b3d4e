package legacy

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/roiergasias/roiergasias/internal/text/suggest"
	"github.com/roiergasias/roiergasias/internal/workflow/legacy/action"
	"github.com/roiergasias/roiergasias/internal/workflow/yamlsrc"
)

// Parse checks a whole version 0.1 file. Its error is of type yamlsrc.Errors.
func Parse(text []byte) (*File, error) {
	source, errs := yamlsrc.Parse(text)
	if len(source.Documents) == 0 {
		return nil, errs.Sorted()
	}
	p := parser{errs}
	if len(source.Documents) > 1 {
		p.Add(source.Documents[1], "a version 0.1 file holds one YAML document, and a second starts here")
	}
	file := p.file(source.Documents[0])
	if len(p.Errors) > 0 {
		return nil, p.Sorted()
	}
	return file, nil
}

type parser struct{ yamlsrc.Errors }

func (p *parser) file(root *yaml.Node) *File {
	if !p.Expect(root, yaml.MappingNode, "a version 0.1 file") {
		return nil
	}
	file := &File{}
	for _, pair := range yamlsrc.Pairs(root) {
		switch key := pair.Key.Value; {
		case key == "version":
			p.version(pair.Value)
		case key == "task":
			file.Tasks = items(p, pair.Value, "task", p.task)
			if pair.Value.Kind == yaml.SequenceNode && len(pair.Value.Content) == 0 {
				p.Add(pair.Value, "task must list at least one task")
			}
		case key == "environment":
			if !yamlsrc.IsNull(pair.Value) {
				file.Environment = items(p, pair.Value, "environment", p.entry)
			}
		case suggest.Distance(key, "environment") <= 2:
			p.Add(pair.Key, `unknown key %q; did you mean "environment"?`, key)
		}
	}
	p.require(root, "version")
	p.require(root, "task")
	return file
}

func (p *parser) require(root *yaml.Node, key string) {
	if _, ok := yamlsrc.Lookup(root, key); ok {
		return
	}
	for _, pair := range yamlsrc.Pairs(root) {
		if hint := suggest.Hint(pair.Key.Value, []string{key}); hint != "" {
			p.Add(pair.Key, "unknown key %q%s", pair.Key.Value, hint)
			return
		}
	}
	p.Add(root, "a version 0.1 file needs the key %q", key)
}

func (p *parser) version(n *yaml.Node) {
	if !p.Expect(n, yaml.ScalarNode, "version") {
		return
	}
	if number, err := strconv.ParseFloat(n.Value, 64); err != nil || number != 0.1 {
		p.Add(n, "unsupported version %.40q: the only one is 0.1", n.Value)
	}
}

func (p *parser) task(n *yaml.Node) Task {
	var task Task
	if !p.Expect(n, yaml.MappingNode, "a task") {
		return task
	}
	for _, pair := range yamlsrc.Pairs(n) {
		switch key := pair.Key.Value; {
		case key != "node" && key != "sequential":
			p.Add(pair.Key, "unknown key %.80q: a task has only node and sequential%s", key, suggest.Hint(key, []string{"node", "sequential"}))
		case yamlsrc.IsNull(pair.Value):
		case key == "node":
			task.Node = p.text(pair.Value, "node")
		default:
			task.Steps = items(p, pair.Value, "sequential", p.step)
		}
	}
	return task
}

func (p *parser) step(n *yaml.Node) Step {
	var step Step
	if !p.Expect(n, yaml.MappingNode, "a step") {
		return step
	}
	pairs := yamlsrc.Pairs(n)
	if len(pairs) == 0 {
		p.Add(n, "a step needs one of print, execute and environment")
	}
	for _, pair := range pairs {
		key, earlier := pair.Key.Value, step.Kind
		switch kind := StepKind(key); kind {
		case Print, Execute:
			step = Step{Kind: kind, Texts: items(p, pair.Value, key, func(n *yaml.Node) string { return p.text(n, "an item of "+key) })}
		case Environment:
			step = Step{Kind: kind, Entries: items(p, pair.Value, key, p.entry)}
		default:
			p.Add(pair.Key, "unknown step %.80q: a step is print, execute or environment%s",
				key, suggest.Hint(key, []string{string(Print), string(Execute), string(Environment)}))
			continue
		}
		if earlier != "" {
			p.Add(pair.Key, "a step has exactly one key, and this one already has %q; is a dash missing before %q?", earlier, key)
		}
	}
	return step
}

func (p *parser) entry(n *yaml.Node) Entry {
	if n.Kind != yaml.MappingNode {
		p.Add(n, `an item of environment must be "name: value", not %s`, yamlsrc.Describe(n))
		return nil
	}
	var entry Entry
	for _, pair := range yamlsrc.Pairs(n) {
		variable := action.Variable{Name: pair.Key.Value}
		if variable.Name == "" || strings.ContainsAny(variable.Name, "=\x00") {
			p.Add(pair.Key, `%.80q cannot name a variable: a name is not empty and holds no "="`, variable.Name)
		}
		if !yamlsrc.IsNull(pair.Value) {
			variable.Value = p.text(pair.Value, "the value of "+variable.Name)
		}
		if strings.ContainsRune(variable.Value, 0) {
			p.Add(pair.Value, "a variable cannot hold a NUL character")
		}
		entry = append(entry, variable)
	}
	return entry
}

func (p *parser) text(n *yaml.Node, what string) string {
	p.Expect(n, yaml.ScalarNode, what)
	return n.Value
}

func items[T any](p *parser, n *yaml.Node, what string, parse func(*yaml.Node) T) []T {
	if !p.Expect(n, yaml.SequenceNode, what) {
		return nil
	}
	var list []T
	for _, item := range yamlsrc.Items(n) {
		list = append(list, parse(item))
	}
	return list
}
