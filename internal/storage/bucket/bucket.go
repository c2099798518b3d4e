// Package bucket reaches object storage: S3 and its compatibles, Google Cloud Storage, Azure Blob
// Storage and plain directories. It opens a bucket with given credentials, retries through outages, and
// puts the providers' errors into plain words.
package bucket

import (
	"context"
	"fmt"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"

	"github.com/roiergasias/roiergasias/internal/storage/location"
)

// Bucket is a bucket, or the part of one under a key prefix.
type Bucket struct {
	*blob.Bucket
	// URL is where the bucket was opened.
	URL location.URL
}

// Open opens the bucket at an s3://, gs://, azblob:// or file:// URL, whose path becomes a prefix
// of every key. A directory is created if it is missing. With nil credentials the provider's
// ordinary chain applies: the environment, the user's own login, workload identity.
func Open(ctx context.Context, url string, creds Credentials) (*Bucket, error) {
	u, err := location.ParseRoot(url)
	if err != nil {
		return nil, err
	}
	b, err := openRoot(ctx, u, creds)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location.Redact(url), err)
	}
	if prefix := prefixOf(u); prefix != "" {
		b = blob.PrefixedBucket(b, prefix)
	}
	return &Bucket{Bucket: b, URL: u}, nil
}

func openRoot(ctx context.Context, u location.URL, creds Credentials) (*blob.Bucket, error) {
	switch u.Scheme {
	case location.S3:
		return openS3(ctx, u.Bucket, creds)
	case location.GCS:
		return openGCS(ctx, u.Bucket, creds)
	case location.Azure:
		return openAzure(ctx, u.Bucket, creds)
	default:
		// A temporary file beside its target is renamed atomically; one on another disk is not.
		return fileblob.OpenBucket(u.Key, &fileblob.Options{
			CreateDir: true, NoTempDir: true, Metadata: fileblob.MetadataDontWrite,
		})
	}
}

// prefixOf returns what a bucket opened at u puts before every key.
func prefixOf(u location.URL) string {
	if u.Scheme == location.File {
		return ""
	}
	return location.AsPrefix(strings.Trim(u.Key, "/"))
}
