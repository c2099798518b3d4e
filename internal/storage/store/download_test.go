package store

import (
	"context"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAKnownDownloadLastsAsLongAsTheRunThatLastUsedIt(t *testing.T) {
	s, fingerprint := dirStore(t), tree.DigestOf([]byte("version"))
	known := KnownDownload{Single: true, Entries: []tree.Entry{{Path: "x", Kind: tree.File, Size: 1, Digest: tree.DigestOf([]byte("x"))}}}
	collect := func(existing string) {
		got(s.GC(t.Context(), GCOptions{Origin: "here", Exists: func(_ context.Context, r RunRecord) (bool, error) { return r.UID == existing, nil }}))(t)
	}
	testkit.Must(t, begin(t, s, "first").SaveDownload(t.Context(), "s3://b/x", fingerprint, known))
	second := begin(t, s, "second")
	testkit.Equal(t, known, got(second.KnownDownload(t.Context(), "s3://b/x", fingerprint))(t))
	collect("second")
	got(second.KnownDownload(t.Context(), "s3://b/x", fingerprint))(t)
	collect("")
	_, err := second.KnownDownload(t.Context(), "s3://b/x", fingerprint)
	failsWith(t, err, ErrNotFound)

	for _, data := range []string{`{"single": true}`, `{"entries": [{"path": "../x", "kind": "dir"}]}`} {
		testkit.Must(t, s.write(t.Context(), downloadKey("s3://b/x", fingerprint), []byte(`{"version": 1, "data": `+data+`}`)))
		_, err = second.KnownDownload(t.Context(), "s3://b/x", fingerprint)
		failsWith(t, err, ErrDamaged)
	}
}
