package load

import (
	"reflect"
	"strings"
	"sync"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
)

var specType = reflect.TypeFor[v1alpha1.WorkflowSpec]()

// fields are the keys that JSON gives a struct, those of inlined structs included.
type fields struct {
	names []string
	types map[string]reflect.Type
}

// callFields are in a file, but not in the API: they are gone once the file is loaded.
type callFields struct {
	Uses string            `json:"uses"`
	With map[string]string `json:"with"`
}

var fieldCache sync.Map

func fieldsOf(t reflect.Type) *fields {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(*fields)
	}
	f := &fields{types: map[string]reflect.Type{}}
	f.add(t)
	if t == reflect.TypeFor[v1alpha1.Step]() || t == reflect.TypeFor[v1alpha1.WorkflowTemplate]() {
		f.add(reflect.TypeFor[callFields]())
	}
	fieldCache.Store(t, f)
	return f
}

func (f *fields) add(t reflect.Type) {
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			f.add(field.Type)
		case name != "" && name != "-":
			f.names = append(f.names, name)
			f.types[name] = field.Type
		}
	}
}

// synonyms are other engines' words for our fields.
var synonyms = map[string]string{
	"command": "run", "cmd": "run", "script": "run", "if": "when", "condition": "when",
	"dependsOn": "needs", "depends_on": "needs", "depends": "needs", "dependencies": "needs", "after": "needs", "runAfter": "needs",
	"parameters": "params", "environment": "env", "tasks": "steps", "jobs": "steps", "stages": "steps",
	"retry": "retries", "artifacts": "outputs", "nodeSelector": "node",
}

func (f *fields) nearest(key string) (string, bool) {
	if _, ok := f.types[synonyms[key]]; ok {
		return synonyms[key], true
	}
	return suggest.Nearest(key, f.names)
}

func (f *fields) choices() string {
	const most = 40
	if len(f.names) > most {
		return "the fields include " + strings.Join(f.names[:most], ", ")
	}
	return "the fields are " + strings.Join(f.names, ", ")
}
