package protocol

// About describes a run and a segment for the provenance of its results. Nothing in it is part of a cache key.
type About struct {
	// Commit, Branch and Dirty describe the git checkout that the code came from, if there was one.
	Commit string `json:"commit,omitempty"`
	Branch string `json:"branch,omitempty"`
	Dirty  bool   `json:"dirty,omitempty"`
	// Code identifies all the run's code except the workflow file.
	Code string `json:"code,omitempty"`
	// WholeCode identifies it with that file, so it is the same for two workflows of one directory.
	WholeCode string `json:"wholeCode,omitempty"`
	// Params are the run's, and Axes the combination's. Long ones are cut short.
	Params map[string]string `json:"params,omitempty"`
	Axes   map[string]string `json:"axes,omitempty"`
	// Image is empty on a laptop.
	Image string `json:"image,omitempty"`
}
