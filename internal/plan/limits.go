package plan

import "github.com/roiergasias/roiergasias/internal/workflow/sweep"

// The limits of a workflow. Those that the CRDs also state are equal to them, so that what runs on a
// laptop is not refused by a cluster.
const (
	MaxSteps        = 1000
	MaxFinally      = 100
	MaxCombinations = sweep.MaxCombinations
	// MaxSegments bounds the segments and combinations of a run that are known before it starts.
	MaxSegments = 10000

	// maxAxes is for one field, and maxStepAxes for all of a step's.
	maxAxes     = sweep.MaxAxes
	maxStepAxes = 32
	maxNumber   = 256
	maxEntries  = 256
	maxFiles    = 1000
	maxStoreURL = 2048
	maxRoot     = 256
	maxShell    = 32
	maxRetries  = 100
	maxLine     = 4096
	// maxShortField is the room for a timeout or a quantity, and maxObjectName for the name of a Kubernetes object.
	maxShortField = 64
	maxObjectName = 253
	// maxFilled bounds the values that Filled puts in, since one long param may be used many times.
	maxFilled = 2 << 20
	maxScript = 512 << 10
	// maxVariable is under the kernel's limit of 128 KiB for a variable with its name.
	maxVariable = 127 << 10
	// maxTemplates bounds the Job templates of a plan together, as each distinct pod has a whole one.
	maxTemplates = 16 << 20
	// maxReferences bounds the distinct references of a step, and maxSharedReferences those that all steps inherit.
	maxReferences       = 1000
	maxSharedReferences = 256
	// maxTransferText bounds the URLs and paths of a sweep's combinations that are compared, with transferCost for each pair.
	maxTransferText = 8 << 20
	transferCost    = 100
	// maxProblems is where looking for more mistakes stops.
	maxProblems = 200
	// maxWork leaves a ConfigMap's 1 MiB some room for its metadata.
	maxWork = 1000 << 10
	// maxSharedText ends a segment before its scripts and variables near maxWork.
	maxSharedText = 512 << 10
)

// MaxEntries returns the limit on a map or a list that is costly to read, by the name of its field.
func MaxEntries(field string) (limit int, ok bool) {
	switch field {
	case "params", "env", "download", "upload":
		return maxEntries, true
	case "steps":
		return MaxSteps, true
	case "finally":
		return MaxFinally, true
	case "files":
		return maxFiles, true
	}
	return 0, false
}
