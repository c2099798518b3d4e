package store

import (
	"context"
	"errors"
	"slices"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// KnownDownload describes what a download from a bucket gave. It does not keep the bytes.
type KnownDownload struct {
	// Entries are named from the URL on, with "." for a prefix itself.
	Entries []tree.Entry `json:"entries"`
	// Single means one object, not a prefix.
	Single  bool   `json:"single,omitempty"`
	Version string `json:"version,omitempty"`
}

// Validate checks the record before it is written and after it is read.
func (d KnownDownload) Validate() error {
	if len(d.Entries) == 0 || d.Single && (len(d.Entries) > 1 || d.Entries[0].Kind != tree.File) {
		return errors.New("it describes neither an object nor a prefix")
	}
	_, err := tree.New(slices.DeleteFunc(slices.Clone(d.Entries), func(e tree.Entry) bool { return e.Path == "." && e.Kind == tree.Dir }))
	return err
}

type downloadRecord struct {
	lastUse
	KnownDownload
}

// SaveDownload records what url gives while its objects have the versions that fingerprint stands for.
func (r *Run) SaveDownload(ctx context.Context, url string, fingerprint tree.Digest, known KnownDownload) error {
	return r.store.save(ctx, downloadKey(url, fingerprint), downloadRecord{r.use(), known})
}

// KnownDownload returns what any run gave to SaveDownload, and notes the use. IsMiss tells a miss from a failure.
func (r *Run) KnownDownload(ctx context.Context, url string, fingerprint tree.Digest) (KnownDownload, error) {
	record, err := load[downloadRecord](ctx, r.store, downloadKey(url, fingerprint))
	if err == nil && record.Run != r.uid {
		err = r.SaveDownload(ctx, url, fingerprint, record.KnownDownload)
	}
	return record.KnownDownload, err
}

func downloadKey(url string, fingerprint tree.Digest) string {
	return downloadsDir + tree.DigestOf([]byte(string(fingerprint)+" "+url)).Hex() + ".json"
}
