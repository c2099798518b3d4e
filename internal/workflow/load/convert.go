package load

import (
	"encoding/json"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
	"github.com/roiergasias/roiergasias/internal/workflow/yamlsrc"
)

// converter turns YAML into values for JSON, guided by the Go type that will receive them.
// A value that does not fit is recorded as a mistake and becomes nil, so that the rest is still read.
type converter struct {
	mistakes *yamlsrc.Errors
	notes    yamlsrc.Errors
	unread   map[string]bool
	// inTemplate is true inside a jobTemplate, where a reference may stand for a number or a boolean.
	inTemplate bool
}

func (c *converter) value(n *yaml.Node, t reflect.Type, path []any) any {
	value := c.convert(n, t, path)
	if value == nil {
		c.unread[pathKey(path)] = true
	}
	return value
}

func (c *converter) convert(n *yaml.Node, t reflect.Type, path []any) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[runtime.RawExtension]():
		return c.jobTemplate(n, path)
	case c.inTemplate && t.Kind() != reflect.String && hasReference(n):
		return n.Value // The planner fills it in, and converts it.
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return c.custom(n, t, path)
	case t.Kind() == reflect.Slice:
		return c.list(n, t, path)
	case t.Kind() != reflect.Struct && t.Kind() != reflect.Map:
		return c.scalar(n, t, path)
	case !c.expectMap(n, t, path):
		return nil
	case t.Kind() == reflect.Struct:
		return c.object(n, t, path)
	}
	return c.table(n, t, path)
}

// jobTemplate is raw JSON in the API, but has a type to check against and to say where text belongs.
func (c *converter) jobTemplate(n *yaml.Node, path []any) any {
	before := len(*c.mistakes)
	c.inTemplate = n.Kind == yaml.MappingNode
	template := c.convert(n, reflect.TypeFor[batchv1.JobTemplateSpec](), path)
	c.inTemplate = false
	if len(*c.mistakes) > before {
		c.unread[pathKey(path)] = true
	}
	return template
}

func hasReference(n *yaml.Node) bool {
	uses, _ := ref.Scan(n.Value)
	return len(uses) > 0
}

func (c *converter) list(n *yaml.Node, t reflect.Type, path []any) any {
	if !c.mistakes.Expect(n, yaml.SequenceNode, subject(path)) {
		return nil
	}
	list := make([]any, len(n.Content))
	for i, item := range yamlsrc.Items(n) {
		if list[i] = c.value(item, t.Elem(), child(path, i)); list[i] == nil && len(*c.mistakes) > maxPlaced {
			return nil // There are enough mistakes to show.
		}
	}
	return list
}

func (c *converter) table(n *yaml.Node, t reflect.Type, path []any) any {
	table := map[string]any{}
	for _, pair := range yamlsrc.Pairs(n) {
		if c.refuseFieldInMatrix(pair, t, path) {
			continue
		}
		if isRewrittenAsKey(pair.Key) {
			c.notes.Add(pair.Key, "kubectl would rename this key; for kubectl, write %q", pair.Key.Value)
		}
		table[pair.Key.Value] = c.value(pair.Value, t.Elem(), child(path, pair.Key.Value))
	}
	return table
}

func (c *converter) object(n *yaml.Node, t reflect.Type, path []any) map[string]any {
	object, fields := map[string]any{}, fieldsOf(t)
	for _, pair := range yamlsrc.Pairs(n) {
		key := pair.Key.Value
		switch field, known := fields.types[key]; {
		case len(path) == 0 && key == "status", key == "managedFields" && known:
		case len(path) == 0 && strings.HasPrefix(key, "x-"):
			c.notes.Add(pair.Key, "kubectl refuses %.80q; for kubectl, put each anchor where it is first used", key)
		case strings.HasPrefix(key, "$") && strings.HasPrefix(t.PkgPath(), "k8s.io/"):
			object[key] = untyped(pair.Value) // A directive for the strategic merge, such as $patch.
		case !known:
			c.unknownField(n, pair, fields, path, object)
		case t.PkgPath() == specType.PkgPath() && c.refuseHugeMap(pair):
		case !yamlsrc.IsNull(pair.Value):
			object[key] = c.value(pair.Value, field, child(path, key))
		}
	}
	return object
}

// hugeMapEntries is the size from which a map or a list is refused without reading it.
// The planner refuses smaller ones that pass their limit, together with all other mistakes.
const hugeMapEntries = 2000

// refuseHugeMap reports a field of our API whose map or list is far past its limit.
// Reading such a map, and checking each step against it, would be slow.
func (c *converter) refuseHugeMap(field yamlsrc.Pair) bool {
	limit, limited := plan.MaxEntries(field.Key.Value)
	if !limited {
		return false
	}
	entries := max(len(yamlsrc.Pairs(field.Value)), len(yamlsrc.Items(field.Value)))
	if entries < hugeMapEntries {
		return false
	}
	c.mistakes.Add(field.Key, "%s has %d entries, and the limit is %d", field.Key.Value, entries, limit)
	c.unread["spec"] = true // Otherwise every reference to its entries would be reported too.
	return true
}

// unknownField reports a key, and reads its value as the field that was probably meant,
// so that one typo does not show up again wherever that field is used.
func (c *converter) unknownField(n *yaml.Node, pair yamlsrc.Pair, fields *fields, path []any, object map[string]any) {
	key := pair.Key.Value
	if len(*c.mistakes) > maxPlaced {
		return
	}
	if _, inSpec := fieldsOf(specType).types[key]; inSpec && len(path) == 0 {
		c.mistakes.Add(pair.Key, `%q belongs inside "spec"`, key)
		c.unread["spec"] = true
		return
	}
	if key == "stopAfter" && fields.types["best"] != nil {
		c.mistakes.Add(pair.Key, `"stopAfter" belongs inside "best", as in best: {max: accuracy, stopAfter: 5}`)
		return
	}
	meant, ok := fields.nearest(key)
	if !ok {
		c.mistakes.Add(pair.Key, "unknown field %.80q in %s; %s", key, subject(path), fields.choices())
		return
	}
	c.mistakes.Add(pair.Key, "unknown field %.80q; did you mean %q?", key, meant)
	if _, tried := object[meant]; !tried {
		object[meant] = nil
		if !has(n, meant) {
			guess := converter{mistakes: &yamlsrc.Errors{}, unread: c.unread}
			object[meant] = guess.convert(pair.Value, fields.types[meant], child(path, meant))
			c.unread[pathKey(child(path, meant))] = true
		}
	}
}
