package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// The room in a report.
const (
	// Room is the size of a termination message.
	Room = 4096
	// DecisiveRoom is the most that one step's Decisive values may take, as JSON.
	DecisiveRoom = 2048
	// StepRoom is the most that a step takes apart from its values, and FixedRoom what is kept for the
	// header and a failure. The planner ends a segment before these could add up to more than Room.
	StepRoom  = 40
	FixedRoom = 700

	// MaxWarning is the most bytes in a warning.
	MaxWarning = 600

	messageRoom = 560
	tailRoom    = 1024
)

// State is how far a step got.
type State int

// The states of a step. A report that ends with Started comes from a runner that was killed.
const (
	Started State = iota
	Succeeded
	Cached
	Failed
	TimedOut
	Interrupted
	// StoppedEarly is a combination that fell behind the others. It has no result, and is no failure.
	StoppedEarly
)

// Report describes the steps that it reached, in the order of Work.Steps.
type Report struct {
	Steps []StepReport
	// Message says why the last step failed or was stopped, without its name: "exited with code 3".
	Message string
	// ExitCode is that of the last step's script, or 0 if the script is not what failed.
	ExitCode int
	// OutOfMemory says that the kernel killed that script.
	OutOfMemory bool
	// Tail is the end of the last step's output, unless it succeeded.
	Tail string
	// Cause names the rank that ended the attempt of a group, if one did.
	Cause *Cause
}

// StepReport describes one step.
type StepReport struct {
	State State
	Start time.Time
	// Took is the whole time. Fetch and Store are its parts before and after the script.
	Took, Fetch, Store time.Duration
	Values             map[string]string
	// Omitted says that some values did not fit. Only decoding sets it.
	Omitted bool
	// Lists stands for the lists that were too large. Only decoding sets it.
	Lists []ListSummary
	// Usage is nil if no script ran. It travels if there is room.
	Usage *Usage
	// Note explains a cache miss. It travels if there is room.
	Note string
	// Warnings travel as far as there is room. WarningsOmitted says that some did not; only decoding sets it.
	Warnings        []string
	WarningsOmitted bool
}

// A report is lines of JSON, the essential one first. The kubelet cuts it short when a pod has many
// containers, and then only whole extras are lost.
type essentials struct {
	Version int   `json:"v"`
	Epoch   int64 `json:"t"`
	// Steps holds state, start, took, fetch, store, the number of values and, unless it is 0, the number of
	// warnings. Times are in milliseconds.
	Steps       [][]int64                 `json:"s"`
	Values      map[int]map[string]string `json:"k,omitempty"`
	Lists       map[int][]ListSummary     `json:"c,omitempty"`
	Message     string                    `json:"m,omitempty"`
	ExitCode    int                       `json:"x,omitempty"`
	OutOfMemory bool                      `json:"o,omitempty"`
	Cause       *Cause                    `json:"g,omitempty"`
}

type extra struct {
	Step    int               `json:"i,omitempty"`
	Values  map[string]string `json:"k,omitempty"`
	Note    string            `json:"n,omitempty"`
	Tail    string            `json:"l,omitempty"`
	Warning string            `json:"w,omitempty"`
	// Usage has a row for each step from Step on.
	Usage [][]int64 `json:"u,omitempty"`
}

// Check says whether the values of the report's last step can travel. The runner calls it before it
// commits that step, and fails the step on an error. stored says whether the run has a store.
func (r *Report) Check(w *Work, stored bool) error {
	last := len(r.Steps) - 1
	step := w.Steps[last]
	if size := decisiveSize(step.decisive(r.Steps[last].Values, stored)); size > DecisiveRoom {
		hint := "only a list for combinationsFrom may be larger"
		if !stored && len(step.Lists) > 0 {
			hint = "set spec.store, which lets a list for combinationsFrom be larger"
		}
		return fmt.Errorf("the values that decide what runs next (%s) take %d bytes, and the limit is %d; %s",
			strings.Join(step.Decisive, ", "), size, DecisiveRoom, hint)
	}
	if stored {
		return nil
	}
	required, _ := r.required(w, stored)
	need := FixedRoom + StepRoom*len(w.Steps) + len(Compact(required))
	if need > Room {
		return fmt.Errorf("the values for later pods exceed the %d-byte limit of a pod's report by %d; set spec.store",
			Room, need-Room)
	}
	return nil
}

// required returns, by step, the values that must travel, and the summaries of the lists that cannot.
func (r *Report) required(w *Work, stored bool) (map[int]map[string]string, map[int][]ListSummary) {
	required, summaries := map[int]map[string]string{}, map[int][]ListSummary{}
	for i, step := range r.Steps {
		if !step.State.Finished() {
			continue
		}
		values, lists := w.Steps[i].decisive(step.Values, stored)
		if !stored {
			maps.Copy(values, pick(step.Values, w.Steps[i].Carried))
		}
		if len(values) > 0 {
			required[i] = values
		}
		if len(lists) > 0 {
			summaries[i] = lists
		}
	}
	return required, summaries
}

// Finished reports whether the step has a result.
func (s State) Finished() bool { return s == Succeeded || s == Cached }

func pick(values map[string]string, names []string) map[string]string {
	picked := map[string]string{}
	for _, name := range names {
		if value, ok := values[name]; ok {
			picked[name] = value
		}
	}
	return picked
}

// Encode returns at most Room bytes, if Check passed for each finished step. No value is cut short:
// one that is not required and does not fit is left out.
func (r *Report) Encode(w *Work, stored bool) []byte {
	required, lists := r.required(w, stored)
	head := essentials{
		Version: Version, Values: required, Lists: lists,
		Message: fit(r.Message, messageRoom, clip.Head), ExitCode: r.ExitCode, OutOfMemory: r.OutOfMemory, Cause: r.Cause,
	}
	if len(r.Steps) > 0 {
		head.Epoch = r.Steps[0].Start.UnixMilli()
	}
	for _, s := range r.Steps {
		numbers := []int64{int64(s.State), s.Start.UnixMilli() - head.Epoch,
			s.Took.Milliseconds(), s.Fetch.Milliseconds(), s.Store.Milliseconds(), int64(len(s.Values))}
		if len(s.Warnings) > 0 {
			numbers = append(numbers, int64(len(s.Warnings)))
		}
		head.Steps = append(head.Steps, numbers)
	}
	out := append(Compact(head), '\n')
	add := func(e extra) {
		if line := Compact(e); len(out)+len(line) < Room {
			out = append(append(out, line...), '\n')
		}
	}
	addUsage := func(from, to int) {
		if rows := encodeUsage(r.Steps[from:to]); rows != nil {
			add(extra{Step: from, Usage: rows})
		}
	}
	// The last step's use comes first, since it may explain a kill.
	last := max(len(r.Steps)-1, 0)
	addUsage(last, len(r.Steps))
	if tail := fit(r.Tail, min(tailRoom, Room-len(out)-len(`{"l":}`)-1), clip.Tail); tail != "" {
		add(extra{Tail: tail})
	}
	// Each step's first warning comes before the values, and its others after them.
	for i, s := range r.Steps {
		if len(s.Warnings) > 0 {
			add(extra{Step: i, Warning: clip.Head(s.Warnings[0], MaxWarning)})
		}
	}
	addUsage(0, last)
	for i, s := range r.Steps {
		if values := fitValues(s.Values, head.Values[i], Room-len(out)-len(`{"i":1000,"k":{}}`)-1); len(values) > 0 {
			add(extra{Step: i, Values: values})
		}
	}
	for i, s := range r.Steps {
		for _, warning := range s.Warnings[min(1, len(s.Warnings)):] {
			add(extra{Step: i, Warning: clip.Head(warning, MaxWarning)})
		}
		if s.Note != "" {
			add(extra{Step: i, Note: fit(s.Note, messageRoom, clip.Head)})
		}
	}
	return out
}

// fitValues chooses values that were not sent yet, the shortest first: metrics matter more than blobs.
func fitValues(values, sent map[string]string, room int) map[string]string {
	names := slices.Sorted(maps.Keys(values))
	slices.SortStableFunc(names, func(a, b string) int { return len(values[a]) - len(values[b]) })
	chosen := map[string]string{}
	for _, name := range names {
		if _, ok := sent[name]; ok {
			continue
		}
		if len(values[name]) > room {
			break
		}
		if size := len(Compact(name)) + len(Compact(values[name])) + len(":,"); size <= room {
			chosen[name] = values[name]
			room -= size
		}
	}
	return chosen
}

// fit shortens text with cut until its JSON form takes at most room bytes.
func fit(text string, room int, cut func(string, int) string) string {
	for size := room; size > 0; size = size * 7 / 8 {
		if short := cut(text, size); len(Compact(short)) <= room {
			return short
		}
	}
	return ""
}

// ErrNoReport means that a termination message is not a runner's.
var ErrNoReport = errors.New("the pod left no report")

// DecodeReport reads a termination message.
func DecodeReport(data []byte) (*Report, error) {
	const opening = `{"v":`
	if bytes.HasPrefix(data, []byte(opening)) {
		return decodeReport(data)
	}
	// The kubelet puts what the runtime has to say before a report. But this may also be the tail of a log.
	const separator = ": "
	if i := bytes.Index(data, []byte(separator+opening)); i >= 0 {
		if report, err := decodeReport(data[i+len(separator):]); err == nil && len(report.Steps) > 0 {
			return report, nil
		}
	}
	return nil, ErrNoReport
}

func decodeReport(data []byte) (*Report, error) {
	lines := bytes.Split(data, []byte("\n"))
	var head essentials
	err := json.Unmarshal(lines[0], &head)
	if head.Version > Version {
		return nil, fmt.Errorf("the pod's report has format %d, and this release reads up to %d", head.Version, Version)
	}
	if err != nil {
		return nil, fmt.Errorf("the pod's report is unreadable at %d bytes: a pod's containers share a limit of 12 KiB "+
			"for their termination messages, so write smaller values or use fewer sidecars", len(data))
	}
	r := &Report{Message: head.Message, ExitCode: head.ExitCode, OutOfMemory: head.OutOfMemory, Cause: head.Cause}
	numbers := make([][7]int64, len(head.Steps))
	for i := range numbers {
		copy(numbers[i][:], head.Steps[i])
		s := numbers[i]
		r.Steps = append(r.Steps, StepReport{
			State: State(s[0]), Start: time.UnixMilli(head.Epoch + s[1]), Values: head.Values[i], Lists: head.Lists[i],
			Took: millis(s[2]), Fetch: millis(s[3]), Store: millis(s[4]),
		})
	}
	for _, line := range lines[1:] {
		var e extra
		if json.Unmarshal(line, &e) == nil {
			r.add(e)
		}
	}
	for i := range r.Steps {
		r.Steps[i].Omitted = int64(len(r.Steps[i].Values)) < numbers[i][5]
		r.Steps[i].WarningsOmitted = int64(len(r.Steps[i].Warnings)) < numbers[i][6]
	}
	return r, nil
}

func (r *Report) add(e extra) {
	if e.Tail != "" {
		r.Tail = e.Tail
	}
	if e.Step < 0 || e.Step >= len(r.Steps) {
		return
	}
	decodeUsage(e.Usage, r.Steps[e.Step:])
	step := &r.Steps[e.Step]
	if e.Note != "" {
		step.Note = e.Note
	}
	if e.Warning != "" {
		step.Warnings = append(step.Warnings, e.Warning)
	}
	if step.Values == nil && len(e.Values) > 0 {
		step.Values = map[string]string{}
	}
	maps.Copy(step.Values, e.Values)
}

func millis(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
