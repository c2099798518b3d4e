package bucket

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"

	"github.com/roiergasias/roiergasias/internal/storage/location"
)

// Stat describes an object, with retries.
func (b *Bucket) Stat(ctx context.Context, key string) (attrs *blob.Attributes, err error) {
	err = b.read(ctx, key, func() (err error) {
		attrs, err = b.Attributes(ctx, key)
		return err
	})
	return attrs, err
}

// Remove deletes an object if it exists, with retries.
func (b *Bucket) Remove(ctx context.Context, key string) error {
	err := Retry(ctx, func() error {
		var client *s3.Client
		if !b.As(&client) {
			return b.Delete(ctx, key)
		}
		// Delete would first ask whether it exists.
		_, err := client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &b.URL.Bucket, Key: aws.String(prefixOf(b.URL) + key)})
		return err
	})
	if IsNotFound(err) {
		return nil
	}
	return err
}

var errUnlisted = errors.New("no such object")

// read retries a request for a key, and finds out why S3 refused it. S3 denies access to a missing object unless the
// caller may list the bucket, and its reply to HEAD has no body to name a cause. A listing of that one key tells both.
func (b *Bucket) read(ctx context.Context, key string, request func() error) error {
	err := Retry(ctx, request)
	refusal := replyOf(err)
	if b.URL.Scheme != location.S3 || !slices.Contains([]string{"AccessDenied", "Forbidden", "BadRequest"}, refusal.code) {
		return err
	}
	var page []*blob.ListObject
	listErr := Retry(ctx, func() (err error) {
		page, _, err = b.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: key})
		return err
	})
	switch forbidden, listing := refusal.status == http.StatusForbidden, replyOf(listErr); {
	case forbidden && listErr == nil && (len(page) == 0 || page[0].Key != key):
		return errUnlisted
	case forbidden && listErr == nil:
		return Retry(ctx, request) // Somebody may have written it just now.
	case forbidden && listing.code == "AccessDenied":
		return &finalError{err.Error() + "; without s3:ListBucket, a missing object looks the same", err}
	case listing.denied():
		return listErr
	}
	return err
}
