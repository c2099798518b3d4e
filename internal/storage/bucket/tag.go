package bucket

import (
	"fmt"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"

	"github.com/roiergasias/roiergasias/internal/storage/location"
)

// ListedTag is Tag for an object in a listing.
func (b *Bucket) ListedTag(object *blob.ListObject) string {
	var (
		amazon types.Object
		azure  container.BlobItem
		etag   string
	)
	switch {
	case object.As(&amazon) && amazon.ETag != nil:
		etag = *amazon.ETag
	case object.As(&azure) && azure.Properties != nil && azure.Properties.ETag != nil:
		etag = string(*azure.Properties.ETag)
	}
	return b.Tag(&blob.Attributes{Size: object.Size, ModTime: object.ModTime, MD5: object.MD5, ETag: etag})
}

// Tag returns a text that changes when an object's bytes do. Where the provider keeps a checksum, it survives an upload
// of the same bytes. An empty object is usually a marker such as _SUCCESS, so there every upload counts.
func (b *Bucket) Tag(object *blob.Attributes) string {
	version := strings.Trim(object.ETag, `"`)
	if b.URL.Scheme == location.GCS {
		version = fmt.Sprintf("%x", object.MD5) // Its ETag also changes with the metadata.
	}
	if version == "" || object.Size == 0 {
		version += " " + object.ModTime.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprintf("%d %s", object.Size, version)
}
