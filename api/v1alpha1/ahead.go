package v1alpha1

// The states of a Job that was started ahead of its turn, in a StepRun's status.ahead.
const (
	// AheadHeld says that the Job is there, or is about to be, and that its pod waits.
	AheadHeld = "Held"
	// AheadUsed says that its turn has come. It is the segment's one Job from then on.
	AheadUsed = "Used"
	// AheadLeaving says that it will never run a script, and AheadGone that it was deleted. The segment then gets the usual Job.
	AheadLeaving = "Leaving"
	AheadGone    = "Gone"
)

const (
	// ReasonHeld is that of a StepRun whose pod was started ahead, and waits for its turn.
	ReasonHeld = "Held"

	// AheadAnnotation is on each pod of a Job that was started ahead.
	AheadAnnotation = "roiergasias.io/ahead"
	// WorkAnnotation gives such a pod its instructions. Without it, the pod has run no script.
	WorkAnnotation = "roiergasias.io/work"
)

// AheadName names the Job and the ConfigMap that are made ahead of the StepRun's turn.
// The start of its UID takes the place of the hash that ends its name.
func (sr *StepRun) AheadName() string {
	const hash = 8
	return sr.Name[:max(len(sr.Name)-hash, 0)] + string(sr.UID[:min(len(sr.UID), hash)])
}

// JobName names the segment's ConfigMap, and its Job unless each attempt has its own.
func (sr *StepRun) JobName() string {
	if sr.Status.Ahead == AheadHeld || sr.Status.Ahead == AheadUsed {
		return sr.AheadName()
	}
	return sr.Name
}
