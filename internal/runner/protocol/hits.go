package protocol

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/internal/text/indexes"
)

// One small pod looks for the cache hits of several segments. It runs `runner hits WorkPath`, where that file is
// a HitRequest, and leaves a HitAnswer in its termination message.
const (
	HitsCommand = "hits"
	// HitsTime is how long that runner works at most.
	HitsTime = 40 * time.Second
)

// HitRequest says what a look is for.
type HitRequest struct {
	// Segments come after those that they wait for.
	Segments []HitSegment `json:"segments"`
	// Room is how many may miss before the look ends, since parallelism would then let nothing else start.
	Room int `json:"room"`
	// Later has the first step of each cached segment that a later look could be for, by the segment's number.
	Later map[int]LaterStep `json:"later,omitempty"`
	// Recall takes the place of all that. It is the work of a segment that has succeeded, whose report is wanted as the only hit.
	Recall json.RawMessage `json:"recall,omitempty"`
}

// HitSegment is a segment whose steps are all cached.
type HitSegment struct {
	Number int `json:"number"`
	// After numbers the segments of the request that must be hits first.
	After []int `json:"after,omitempty"`
	// Works has one entry, or one for each combination. Partial says that there are more combinations.
	Works   []json.RawMessage `json:"works"`
	Partial bool              `json:"partial,omitempty"`
	// Room is that of the request, for the combinations of this segment.
	Room int `json:"room"`
	// Again says that it is worth another look if one before it is no hit.
	Again bool `json:"again,omitempty"`
}

// LaterStep names a step, or the first combination of a sweep.
type LaterStep struct {
	Name  string `json:"name"`
	Index *int   `json:"index,omitempty"`
}

// HitAnswer is what a look found.
type HitAnswer struct {
	Hits []Hit `json:"h,omitempty"`
	// Done numbers the segments for which another look would be in vain.
	Done indexes.Set `json:"d,omitempty"`
	// Miss says why the first step that was no hit needs its own pod.
	Miss string `json:"m,omitempty"`
}

// Hit is a segment, or a combination, whose results the look has committed.
type Hit struct {
	Segment int `json:"s"`
	Index   int `json:"i,omitempty"`
	// Report is the termination message that its own pod would have left.
	Report string `json:"r"`
}

const (
	hitsOpening = "hits1:"
	// maxHitAnswer bounds what an answer may inflate to.
	maxHitAnswer = 1 << 20
)

// Encode compresses the answer, since the reports of a sweep are much alike. The caller checks that it fits into Room.
func (a *HitAnswer) Encode() string {
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.DefaultCompression) // The level is valid, and a buffer takes all.
	_, _ = w.Write(Compact(a))
	_ = w.Close()
	return hitsOpening + base64.StdEncoding.EncodeToString(packed.Bytes())
}

// DecodeHitAnswer reads a termination message. ok is false unless it is a whole answer.
func DecodeHitAnswer(text string) (answer HitAnswer, ok bool) {
	encoded, ok := strings.CutPrefix(text, hitsOpening)
	if !ok || len(text) > Room {
		return answer, false
	}
	packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))
	data, err := io.ReadAll(io.LimitReader(flate.NewReader(packed), maxHitAnswer))
	if err != nil || json.Unmarshal(data, &answer) != nil {
		return HitAnswer{}, false
	}
	return answer, true
}
