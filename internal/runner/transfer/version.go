package transfer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"sync/atomic"

	"gocloud.dev/blob"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// Version returns the Data.Version that a download from a bucket or a server would have now. It downloads nothing.
func Version(ctx context.Context, url string, options Options) (string, error) {
	if location.IsWeb(url) {
		return webVersion(ctx, url, options)
	}
	j, err := openBucket(ctx, url, options)
	if err != nil {
		return "", err
	}
	defer j.bucket.Close()
	if !location.IsDirectory(j.key) {
		if version, err := j.objectVersion(ctx); !isNoObject(err) {
			return version, err
		}
	}
	listing, err := j.list(ctx)
	return listing.version(), err
}

func (j *job) objectVersion(ctx context.Context) (string, error) {
	object, _, err := j.openObject(ctx)
	if err != nil {
		return "", err
	}
	defer object.Close()
	return object.version, nil
}

func isNoObject(err error) bool { return bucket.IsNotFound(err) || errors.Is(err, bucket.ErrFolder) }

// openedObject is an object that is being read.
type openedObject struct {
	io.Reader
	io.Closer
	version  string
	revision bucket.Revision
}

// listing sums up what a bucket says of the objects under a prefix.
type listing struct {
	hash    hash.Hash
	objects int
	// revisions is for the fingerprint, and doubtful says that there is none.
	revisions hash.Hash
	doubtful  atomic.Bool
}

func newListing() *listing { return &listing{hash: sha256.New(), revisions: sha256.New()} }

func (l *listing) add(object *blob.ListObject) {
	l.objects++
	_, _ = fmt.Fprintf(l.hash, "%q %d %d %x\n", object.Key, object.Size, object.ModTime.UnixNano(), object.MD5)
	revision := bucket.RevisionOfListed(object)
	if revision.Tag == "" && revision.Size > 0 {
		l.doubtful.Store(true)
	}
	_, _ = fmt.Fprintf(l.revisions, "%q %s\n", object.Key, revision)
}

func (l *listing) version() string { return string(tree.Sum(l.hash)) }

// versionOf makes a short text of what a server says of one object.
func versionOf(place, tag string) string {
	if tag == "" {
		return ""
	}
	return string(tree.DigestOf([]byte(place + "\x00" + tag)))
}
