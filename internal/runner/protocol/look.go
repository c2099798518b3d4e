package protocol

import (
	"encoding/json"
	"strings"
)

const (
	// LookCommand lists the URLs that follow it, and writes a Listing to the termination message.
	LookCommand = "look"
	// LookEnvPrefix marks the variables of a workflow's env in the pod of a look.
	LookEnvPrefix = "ROI_LOOK_"
)

// Listing is what a look at a CronWorkflow's changed found. It has either a Digest or an Error.
type Listing struct {
	// Digest stands for the URLs, and for the names and versions of their objects. A CronWorkflow
	// keeps it, so another way to compute it would start a run of every schedule.
	Digest  string `json:"digest,omitempty"`
	Objects int64  `json:"objects,omitempty"`
	// Empty has the indexes of the URLs that hold nothing.
	Empty []int  `json:"empty,omitempty"`
	Error string `json:"error,omitempty"`
}

// listingMark starts a Listing. A runtime may put words of its own before a termination message.
const listingMark = `{"listing":`

// Encode returns the listing as a termination message.
func (l Listing) Encode() []byte {
	text, _ := json.Marshal(l) // Its fields cannot fail.
	return []byte(listingMark + string(text) + "}")
}

// DecodeListing finds a Listing in a termination message.
func DecodeListing(message string) (l Listing, ok bool) {
	_, text, found := strings.Cut(message, listingMark)
	if !found || json.NewDecoder(strings.NewReader(text)).Decode(&l) != nil {
		return Listing{}, false
	}
	return l, l.Digest != "" || l.Error != ""
}
