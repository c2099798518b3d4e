// Command generate reads the CRDs on stdin and writes the JSON Schema of a workflow file.
// The CRDs carry the API types' comments and bounds, so editors show what kubectl explain does.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

type object = map[string]any

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate FILE <CRDS")
	}
	if err := run(os.Stdin, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(crds io.Reader, path string) error {
	specs, apiVersion, err := readSpecs(crds)
	if err != nil {
		return err
	}
	if specs["Workflow"] == nil || specs["CronWorkflow"] == nil {
		return errors.New("the input lacks the CRD of Workflow or of CronWorkflow")
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(fileSchema(apiVersion, convert(specs["Workflow"]), convert(specs["CronWorkflow"]))); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}

// readSpecs returns the schema of each kind's spec.
func readSpecs(crds io.Reader) (specs map[string]object, apiVersion string, err error) {
	specs = map[string]object{}
	for decoder := yaml.NewDecoder(crds); ; {
		var crd object
		if err := decoder.Decode(&crd); errors.Is(err, io.EOF) {
			return specs, apiVersion, nil
		} else if err != nil {
			return nil, "", err
		}
		spec := at(crd, "spec")
		version := spec["versions"].([]any)[0].(object)
		apiVersion = fmt.Sprintf("%s/%s", spec["group"], version["name"])
		specs[at(spec, "names")["kind"].(string)] = at(version, "schema", "openAPIV3Schema", "properties", "spec")
	}
}

func at(o object, path ...string) object {
	for _, key := range path {
		o = o[key].(object)
	}
	return o
}

func fileSchema(apiVersion string, workflow, cron object) object {
	ref := func(name string) object { return object{"$ref": "#/definitions/" + name} }
	with := func(key string, schema object) object {
		return object{"required": []string{key}, "properties": object{key: schema}}
	}
	step := at(workflow, "properties", "steps", "items")
	at(workflow, "properties", "steps")["items"] = ref("step")
	at(workflow, "properties", "finally")["items"] = ref("step")
	template := at(cron, "properties", "workflowTemplate")
	addUses(step, template)
	// Beside uses, a spec needs no steps.
	template["if"], template["else"] = object{"required": []string{"uses"}}, object{"properties": object{"spec": ref("workflow")}}
	at(template, "properties")["spec"] = ref("fields")
	fields := maps.Clone(workflow)
	delete(fields, "oneOf")
	workflow = object{"allOf": []object{ref("fields")}, "oneOf": workflow["oneOf"]}
	return object{
		"$schema":  "http://json-schema.org/draft-07/schema#",
		"title":    "Roiergasias workflow",
		"type":     "object",
		"required": []string{"spec"},
		"properties": object{
			"apiVersion": object{"const": apiVersion},
			"kind":       object{"enum": []string{"Workflow", "CronWorkflow"}},
			"metadata":   object{"type": "object", "properties": object{"name": object{"description": "The prefix of each run's name."}}},
			"spec":       object{},
			"status":     object{},
		},
		"patternProperties":    object{"^x-": object{"description": "A place for YAML anchors."}},
		"additionalProperties": false,
		"if": object{"anyOf": []object{
			with("kind", object{"const": "CronWorkflow"}),
			with("spec", object{"type": "object", "required": []string{"workflowTemplate"}}),
		}},
		"then":        with("spec", ref("cronWorkflow")),
		"else":        with("spec", ref("workflow")),
		"definitions": object{"workflow": workflow, "fields": fields, "cronWorkflow": cron, "step": step},
	}
}

var eitherRule = regexp.MustCompile(`^has\(self\.(\w+)\) != has\(self\.(\w+)\)$`)

// convert turns a CRD's schema into plain JSON Schema that is as lenient, and as strict, as the CLI.
func convert(s object) object {
	if properties, ok := s["properties"].(object); ok {
		for _, property := range properties {
			convert(property.(object))
		}
		s["additionalProperties"] = false
	}
	if items, ok := s["items"].(object); ok {
		convert(items)
	}
	if values, ok := s["additionalProperties"].(object); ok {
		if types, ok := convert(values)["type"].([]string); ok {
			values["type"] = append(types, "null") // "name:" with nothing after it is empty text.
		}
	}
	if s["type"] == "string" && s["enum"] == nil || s["x-kubernetes-int-or-string"] == true {
		s["type"] = []string{"string", "number", "boolean"} // The CLI reads each as text.
		delete(s, "anyOf")
	}
	rules, _ := s["x-kubernetes-validations"].([]any)
	for _, rule := range rules {
		if names := eitherRule.FindStringSubmatch(rule.(object)["rule"].(string)); names != nil {
			s["oneOf"] = []object{{"required": names[1:2]}, {"required": names[2:3]}}
		}
	}
	maps.DeleteFunc(s, func(key string, _ any) bool { return key == "format" || strings.HasPrefix(key, "x-kubernetes-") })
	return s
}
