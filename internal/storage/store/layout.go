package store

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/steplabel"
)

const (
	formatKey = "roiergasias-store.json"

	// Content, named by digest.
	blobsDir     = "v1/blobs/"
	packsDir     = "v1/packs/"
	manifestsDir = "v1/manifests/"

	// What belongs to a run, named by its UID.
	runsDir        = "v1/runs/"
	pinsDir        = "v1/pins/"
	resultsDir     = "v1/results/"
	unfinishedDir  = "v1/unfinished/"
	liveDir        = "v1/live/"
	logsDir        = "v1/logs/"
	checkpointsDir = "v1/checkpoints/"

	cacheDir     = "v1/cache/"
	keysDir      = "v1/cache-keys/"
	downloadsDir = "v1/downloads/"
	noticesDir   = "v1/notices/"
	tempDir      = "v1/tmp/"

	deletingPrefix = noticesDir + "condemned-"
	damagedPrefix  = noticesDir + "damaged-"
)

// runDirs each hold a directory for each run. The pins are last, since they keep the files of the others.
var runDirs = []string{resultsDir, unfinishedDir, liveDir, checkpointsDir, logsDir, pinsDir}

// Step names a step of a run, or one combination of its matrix.
type Step struct {
	Name string `json:"name"`
	// Index is nil for a step without a matrix.
	Index *int `json:"index,omitempty"`
}

func (s Step) String() string { return steplabel.Format(s.Name, s.Index) }

// key is NAME or NAME@INDEX, and holds no dot.
func (s Step) key() string {
	if s.Index == nil {
		return escape(s.Name)
	}
	return escape(s.Name) + "@" + strconv.Itoa(*s.Index)
}

func parseStep(key string) (Step, bool) {
	name, index, indexed := strings.Cut(key, "@")
	step := Step{Name: unescape(name)}
	if i, err := strconv.Atoi(index); indexed && err == nil {
		step.Index = &i
	}
	return step, step.key() == key
}

// escape makes any text one element of a key, also where names ignore case.
// Kubernetes names and UIDs pass unchanged, but for their dots.
func escape(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c == '-' {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "_%02x", c)
		}
	}
	if text == "" {
		return "_"
	}
	return b.String()
}

func unescape(element string) string {
	text, _ := url.PathUnescape(strings.ReplaceAll(element, "_", "%"))
	return text
}

// contentKey returns the key of the object that holds a file's bytes. An empty
// file, like a directory or a symlink, needs none.
func contentKey(e tree.Entry) string {
	switch {
	case e.Size == 0:
		return ""
	case e.Pack != "":
		return packsDir + e.Pack.Hex()
	}
	return blobsDir + e.Digest.Hex()
}

func manifestKey(manifest tree.Digest) string { return manifestsDir + manifest.Hex() }

// damagedKey names the notice that a reader found an object's bytes wrong.
func damagedKey(key string) string { return damagedPrefix + flatten(key) }

// flatten turns v1/blobs/HEX into blobs-HEX, to be part of another key.
func flatten(key string) string { return strings.ReplaceAll(strings.TrimPrefix(key, "v1/"), "/", "-") }
