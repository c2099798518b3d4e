package main

// addUses adds the fields that the CLI expands, and that the CRDs therefore lack. Each takes the place of a required one.
func addUses(step, template object) {
	addCall(step, "run",
		"Uses names another workflow file in the code, relative to this one. Its steps take the place of this one, as NAME-STEP.",
		"With sets the params of the file in uses. A value may hold references.")
	step["required"] = []string{"name"}
	step["oneOf"] = step["anyOf"]
	delete(step, "anyOf")

	addCall(template, "spec",
		"Uses names a workflow file, relative to this one, whose spec the runs get. The fields of spec, if any, override it.",
		"With sets the params of the file in uses. A value may hold run.name and run.scheduledTime.")
	delete(template, "required")
}

func addCall(schema object, replaced, uses, with string) {
	properties := at(schema, "properties")
	properties["uses"] = object{"type": "string", "minLength": 1, "description": uses + " It needs the roiergasias command."}
	properties["with"] = object{
		"type": "object", "description": with,
		"additionalProperties": object{"type": []string{"string", "number", "boolean", "null"}},
	}
	schema["anyOf"] = []object{{"required": []string{replaced}}, {"required": []string{"uses"}}}
	schema["dependencies"] = object{"with": []string{"uses"}}
}
