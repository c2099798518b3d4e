// Package protocol is what the planner and the runner say to each other: the Work that goes into a
// segment's ConfigMap, and the Report that comes back in the pod's termination message.
// Both are stored formats. The package imports nothing of Kubernetes, so the runner stays small.
package protocol

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/indexes"
	"github.com/roiergasias/roiergasias/internal/workflow/legacy/action"
)

// Version is the format of Work and Report.
const Version = 1

// Work tells the runner how to run one segment.
type Work struct {
	Version int   `json:"version"`
	Run     Run   `json:"run"`
	About   About `json:"about,omitzero"`
	// Index is the combination's index when the segment is one step of a sweep.
	Index *int `json:"index,omitempty"`
	// Axes tell the combinations of a cached sweep apart in the cache key.
	Axes map[string]string `json:"axes,omitempty"`
	// Kept locates the results of the sweep's other combinations that were not run again.
	Kept Kept `json:"kept,omitempty"`
	// List is set if some of the combination's axes are only in the store.
	List *StoredList `json:"list,omitempty"`
	// Finally makes a missing value empty, and leaves out a path on which unrelated ancestors disagree.
	Finally bool `json:"finally,omitempty"`
	// FinalNote asks for a note with the report once all steps have succeeded.
	FinalNote bool `json:"finalNote,omitempty"`
	// StoreURL and StoreDir locate a pod's store; with neither it has none. A laptop brings its own.
	StoreURL string `json:"storeURL,omitempty"`
	StoreDir string `json:"storeDir,omitempty"`
	// CodeManifest is the digest of code in the store. CodeArchives are paths in the pod of archives
	// that are laid over it, in order.
	CodeManifest string   `json:"codeManifest,omitempty"`
	CodeArchives []string `json:"codeArchives,omitempty"`
	// DataManifest is the digest of the local data in the store. Relative file:// downloads then come from there.
	DataManifest string `json:"dataManifest,omitempty"`
	// Values resolves references, by their text: "params.rate", "steps.train.accuracy". A step's value
	// that is absent comes from an earlier step of this segment or from the ancestor's result in the store.
	Values map[string]string `json:"values,omitempty"`
	// Ancestors are those of the first step that the segment uses, each after its own. Later steps descend from the one before.
	Ancestors []Ancestor `json:"ancestors,omitempty"`
	Steps     []Step     `json:"steps"`
}

// Run identifies the run that a segment belongs to.
type Run struct {
	UID       string `json:"uid"`
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	// Pipeline is the name that all runs of one file share. A cache miss is explained against it.
	Pipeline string `json:"pipeline"`
	Origin   string `json:"origin"`
	// Reuses lists the UIDs of the runs whose results this one takes over.
	Reuses []string `json:"reuses,omitempty"`
	// Started dates the code, so that it has the same modification time in every pod.
	Started time.Time `json:"started,omitzero"`
}

// NearAncestors is how many of the latest ancestors a segment's Work always lists. Its runner looks
// through them for undeclared files, to explain a failure.
const NearAncestors = 20

// Ancestor is a step that ended before the segment, or that it does not run.
type Ancestor struct {
	Name  string   `json:"name"`
	Needs []string `json:"needs,omitempty"`
	// Run is the UID under which the store has the result. It is empty if the step did not succeed.
	Run string `json:"run,omitempty"`
	// Outputs says that the step passes files on, so that its result must be read.
	Outputs bool `json:"outputs,omitempty"`
	// Best is the index of the only combination that counts.
	Best *int `json:"best,omitempty"`
	// Combinations is the size of a sweep without Best: files arrive under NAME/INDEX/, and values as lists.
	Combinations int `json:"combinations,omitempty"`
	// Dir, if it is set, takes the place of NAME in those paths.
	Dir string `json:"dir,omitempty"`
	// Absent lists those of the Combinations that failed or were stopped. They give no files, and null in each list.
	Absent indexes.Set `json:"absent,omitempty"`
	// Kept locates those of the Combinations that are not stored under Run.
	Kept Kept `json:"kept,omitempty"`
}

// Kept has, for the UID of each earlier run, the combinations of a sweep that the store has under that run.
type Kept map[string]indexes.Set

// Run returns the UID under which the store has a combination. That is own unless the combination was kept.
func (k Kept) Run(index int, own string) string {
	for uid, set := range k {
		if set.Has(index) {
			return uid
		}
	}
	return own
}

// Step is one script. Env, URLs and paths of transfers still hold their references.
type Step struct {
	Name   string   `json:"name"`
	Script string   `json:"script,omitempty"`
	Shell  []string `json:"shell,omitempty"`
	// Followed says that a later step can get what this one passes on.
	Followed bool `json:"followed,omitempty"`
	// Pipes says that Script has a pipe, whose failure a shell without pipefail would hide.
	Pipes bool `json:"pipes,omitempty"`
	// Bindings are the variables that Script expands in place of its references.
	Bindings []Binding         `json:"bindings,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	// Python is the path in the code of the file that lists the script's packages.
	Python string `json:"python,omitempty"`
	// Inputs is nil for all files, and empty for none.
	Inputs   []string   `json:"inputs,omitzero"`
	Outputs  []string   `json:"outputs,omitempty"`
	Download []Transfer `json:"download,omitempty"`
	Upload   []Transfer `json:"upload,omitempty"`
	// SharedUploads has the index of each upload under whose URL other combinations or steps upload too.
	// Its text is the warning to give if the upload is a directory. It is empty if there is nothing to add.
	SharedUploads map[int]string `json:"sharedUploads,omitempty"`
	Timeout       time.Duration  `json:"timeout,omitempty"`
	// IdleTimeout is how long the script may write no output and no value.
	IdleTimeout time.Duration `json:"idleTimeout,omitempty"`
	// Replicas is the number of ranks, or 0 if the step is no group. A group is the only step of its Work.
	Replicas int `json:"replicas,omitempty"`
	// MemoryGrows says that the step starts again with more memory if it lacked some.
	MemoryGrows bool `json:"memoryGrows,omitempty"`
	// Hidden says, for a pattern of Inputs, which ignore rule keeps what it would match out of the code.
	Hidden map[string]string `json:"hidden,omitempty"`
	// UploadsFrom and CheckpointFrom list earlier runs by UID, the latest first. The step takes over a result
	// with unfinished uploads from UploadsFrom. If there is none, it takes a checkpoint from CheckpointFrom.
	UploadsFrom    []string `json:"uploadsFrom,omitempty"`
	CheckpointFrom []string `json:"checkpointFrom,omitempty"`
	// Cache looks the result up and records it; with Rerun it only records it. Image is part of the key.
	Cache bool   `json:"cache,omitempty"`
	Rerun bool   `json:"rerun,omitempty"`
	Image string `json:"image,omitempty"`
	// Entrypoint is part of the key too. It says that the image's entrypoint has started the runner.
	Entrypoint bool `json:"entrypoint,omitempty"`
	// Decisive names the values that the scheduler reads. Carried names those that later segments read.
	Decisive []string `json:"decisive,omitempty"`
	Carried  []string `json:"carried,omitempty"`
	// Lists names the Decisive values that only combinationsFrom reads. With a store, a summary can stand for each.
	Lists []string `json:"lists,omitempty"`
	// Stopping, if set, lets the runner stop a combination that falls behind the others.
	Stopping *Stopping `json:"stopping,omitempty"`
	// Legacy marks a version 0.1 task: Actions run in the current directory, with no workspace,
	// and a restarted segment runs them again.
	Legacy  bool            `json:"legacy,omitempty"`
	Actions []action.Action `json:"actions,omitempty"`
}

// Binding gives a variable the text of a reference.
type Binding struct {
	Variable string `json:"variable"`
	// Ref is the reference's text, such as "params.rate".
	Ref string `json:"ref"`
	// Text, if it is set, is what Ref stands for in a step from another file. It holds the references of this run.
	Text string `json:"text,omitempty"`
	// Integer says that the script does arithmetic with it, so any other text fails the step.
	Integer bool `json:"integer,omitempty"`
}

// Transfer is a download or an upload.
type Transfer struct {
	URL  string `json:"url"`
	Path string `json:"path"`
	// Optional and SHA256 are only for a download.
	Optional bool   `json:"optional,omitempty"`
	SHA256   string `json:"sha256,omitempty"`
}

// UnmatchedInput words the warning about a pattern of inputs that selects nothing. rule may be empty.
func UnmatchedInput(pattern, rule string) string {
	if rule != "" {
		return fmt.Sprintf("nothing matches its input %q: %s", clip.Head(pattern, 100), rule)
	}
	return fmt.Sprintf("nothing matches its input %q; correct the pattern, or list the file in the outputs of an earlier step", clip.Head(pattern, 100))
}

// Encode returns the stored form of the work.
func (w *Work) Encode() string {
	w.Version = Version
	return string(Compact(w))
}

// DecodeWork reads the stored form of a Work.
func DecodeWork(data []byte) (*Work, error) {
	var w Work
	err := json.Unmarshal(data, &w)
	if w.Version > Version {
		return nil, fmt.Errorf("the segment has format %d, and this release reads up to %d", w.Version, Version)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the segment: %w", err)
	}
	if w.Version < 1 || len(w.Steps) == 0 {
		return nil, fmt.Errorf("reading the segment: it has no version or no steps")
	}
	return &w, nil
}

// ValueList is how a value of a sweep without a winner reaches later steps: a JSON list with one string for
// each combination, and null for each absent one. Any other that lacks the value gives "". missing is the index of the first, or -1.
func ValueList(name string, combinations []map[string]string, absent indexes.Set) (list string, missing int) {
	items, missing := make([]*string, len(combinations)), -1
	gaps := absent.Below(len(combinations))
	for i, values := range combinations {
		if _, isGap := slices.BinarySearch(gaps, i); isGap {
			continue
		}
		value, ok := values[name]
		if items[i] = &value; !ok && missing < 0 {
			missing = i
		}
	}
	return string(Compact(items)), missing
}

// Compact encodes plain data, which cannot fail, without inflating <, > and &.
func Compact(v any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
