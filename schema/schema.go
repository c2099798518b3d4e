// Package schema holds the JSON Schema with which editors complete and check workflow files.
package schema

import _ "embed" // For go:embed.

//go:generate bash -o pipefail -c "cd .. && hack/tool controller-gen && bin/controller-gen crd paths=./api/... output:crd:stdout | go run ./schema/generate schema/workflow.json"

// Workflow is the schema of a file that holds a Workflow or a CronWorkflow.
//
//go:embed workflow.json
var Workflow []byte
