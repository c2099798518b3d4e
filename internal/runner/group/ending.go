package group

// Kind says why the ranks stop.
type Kind int

// The kinds of ending. When there are several, the greatest counts, since it may have caused the others.
const (
	// Echo is a failure that looks as if another rank's end had caused it.
	Echo Kind = iota + 1
	Failed
	TimedOut
	// StoppedEarly is a combination that fell behind the others.
	StoppedEarly
	// Lost is a rank whose link broke or fell silent.
	Lost
	Interrupted
)

// failure reports whether a rank's own script or work went wrong.
func (k Kind) failure() bool { return k <= Failed }

// Ending says why a rank cannot go on. The one that the ranks agree on is the verdict.
type Ending struct {
	Kind Kind `json:"kind"`
	// Rank is set by the link.
	Rank int `json:"rank"`
	// Draft says that the rank will send the rest later. It keeps the rank's place in the order of failures.
	Draft bool `json:"draft,omitempty"`

	Message     string `json:"message,omitempty"`
	Tail        string `json:"tail,omitempty"`
	ExitCode    int    `json:"exitCode,omitempty"`
	OutOfMemory bool   `json:"outOfMemory,omitempty"`
}
