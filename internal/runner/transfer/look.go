package transfer

import (
	"context"
	"fmt"

	"gocloud.dev/blob"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// Look returns the Fingerprint and Ambiguous that a download from a bucket would have now. It reads no object.
func Look(ctx context.Context, url string, options Options) (Result, error) {
	j, err := openBucket(ctx, url, options)
	if err != nil {
		return Result{}, err
	}
	defer j.bucket.Close()
	if !location.IsDirectory(j.key) {
		if err := j.lookAtObject(ctx); !isNoObject(err) {
			return j.result, err
		}
	}
	listing, err := j.list(ctx)
	if err != nil {
		return Result{}, err
	}
	return Result{Fingerprint: listing.fingerprint()}, nil
}

func openBucket(ctx context.Context, url string, options Options) (*job, error) {
	u, err := location.Parse(url)
	if err != nil {
		return nil, err
	}
	j := &job{key: u.Key}
	u.Key = ""
	j.bucket, err = bucket.Open(ctx, u.String(), options.Credentials)
	return j, err
}

func (j *job) lookAtObject(ctx context.Context) error {
	attrs, err := j.bucket.Stat(ctx, j.key)
	if err != nil {
		return err
	}
	if attrs.Size == 0 {
		if folder, err := j.hasObjectsUnder(ctx); !folder {
			return err // There are no bytes to save.
		}
		return bucket.ErrFolder
	}
	j.result.Fingerprint = fingerprintOf(j.key, bucket.RevisionOfStat(attrs))
	j.result.Ambiguous, _ = j.hasObjectsUnder(bucket.WithRetryTimeout(ctx, briefRetries))
	return nil
}

func (j *job) list(ctx context.Context) (*listing, error) {
	listing := newListing()
	err := j.bucket.Walk(ctx, location.AsPrefix(j.key), bucket.FullPage, func(object *blob.ListObject) error {
		listing.add(object)
		return nil
	})
	if err == nil && listing.objects == 0 {
		err = errNoObjects
	}
	return listing, err
}

func fingerprintOf(key string, revision bucket.Revision) tree.Digest {
	if revision.Tag == "" || revision.Size == 0 {
		return ""
	}
	return tree.DigestOf(fmt.Appendf(nil, "object %q %s", key, revision))
}

// fingerprint stands for the names and bytes of all the objects, unless one of them is in doubt.
func (l *listing) fingerprint() tree.Digest {
	if l.doubtful.Load() {
		return ""
	}
	return tree.Sum(l.revisions)
}

// confirm notices an object that was replaced between the listing and the read.
func (l *listing) confirm(listed, read bucket.Revision) {
	if listed.Size != read.Size || listed.Size > 0 && listed.Tag != read.Tag {
		l.doubtful.Store(true)
	}
}
