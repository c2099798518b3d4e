package store

import (
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/indexes"
)

// Provenance says what a result was made from. A cache hit keeps that of the run in which the script ran.
type Provenance struct {
	// Maker is that run, and Step the name that the step had there. Results of release 0.2.0 have neither.
	Maker Maker `json:"maker,omitzero"`
	Step  Step  `json:"step,omitzero"`
	// Params are the run's, and Axes the combination's. Long ones are cut short.
	Params map[string]string `json:"params,omitempty"`
	Axes   map[string]string `json:"axes,omitempty"`
	Image  string            `json:"image,omitempty"`
	// Code covers the files of the code that the step started with, and Received those that its ancestors gave it.
	Code     tree.Digest `json:"code,omitempty"`
	Received tree.Digest `json:"received,omitempty"`
	// Resumed is the earlier run whose checkpoint the script continued, if any.
	Resumed Maker `json:"resumed,omitzero"`
	// EarlierData repeats the first downloads of the ancestors that pass files on. It outlives their results.
	EarlierData []StepDownload `json:"earlierData,omitempty"`
	// Downloads are those that the step got, in the order of its definition. A cache hit has the same
	// bytes, and describes them by its own URLs.
	Downloads []Download `json:"downloads,omitempty"`
}

// Download describes the data that one download put into the workspace.
type Download struct {
	// URL has its references filled in, and no credentials.
	URL  string `json:"url"`
	Path string `json:"path"`
	// Digest covers the files' bytes, and their names below Path. It is the same on a laptop and in a pod.
	// For a single file it is the SHA-256 of that file. It is empty if an optional download was missing.
	Digest tree.Digest `json:"digest,omitempty"`
	Files  int         `json:"files,omitempty"`
	Bytes  int64       `json:"bytes,omitempty"`
	// Version sums up what a bucket or a server said of the objects, so that retry can compare them without a download.
	Version string `json:"version,omitempty"`
}

// StepDownload is a download of another step.
type StepDownload struct {
	Step string `json:"step"`
	Download
}

// Maker describes the run in which a script ran.
type Maker struct {
	UID  string `json:"uid,omitempty"`
	Name string `json:"name,omitempty"`
	// Namespace is empty on a laptop.
	Namespace string `json:"namespace,omitempty"`
	// Commit, Branch and Dirty describe the git checkout that the code came from, if there was one.
	Commit string `json:"commit,omitempty"`
	Branch string `json:"branch,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
	// Code identifies all the run's code except the workflow file.
	Code string `json:"code,omitempty"`
	// WholeCode identifies it with that file, so it is the same for two workflows of one directory. Older results lack it.
	WholeCode string `json:"wholeCode,omitempty"`
}

// SameCode reports whether two runs had the same code. Code alone differs between two workflows of one
// directory, since each leaves out its own file and counts the other's.
func (m Maker) SameCode(other Maker) bool {
	return m.Code == other.Code || m.WholeCode != "" && m.WholeCode == other.WholeCode
}

// Link locates the result of an ancestor.
type Link struct {
	// Run is the UID under which the store has it.
	Run string `json:"run"`
	// Step has the winner's index, for a sweep that has one.
	Step Step `json:"step"`
	// Combinations is the size of a sweep without a winner.
	Combinations int `json:"combinations,omitempty"`
	// Absent lists those of them that passed nothing on. Kept has, by the UID of a run, those that are stored there and not under Run.
	Absent indexes.Set            `json:"absent,omitempty"`
	Kept   map[string]indexes.Set `json:"kept,omitempty"`
}
