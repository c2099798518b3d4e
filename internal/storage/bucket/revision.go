package bucket

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	azureblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"gocloud.dev/blob"
)

// Revision is what a provider says of one write of an object. Two equal ones of a key have the same bytes, if they have a Tag.
type Revision struct {
	// Tag is the ETag or the generation. It is empty if the provider gives none that can be trusted.
	// A listing and a read give the same tag, but may differ in the rest.
	Tag string
	// ID is S3's version id, which no listing has.
	ID       string
	Size     int64
	Modified time.Time
}

func (r Revision) String() string {
	return fmt.Sprintf("%q %q %d %d", r.Tag, r.ID, r.Size, r.Modified.UnixNano())
}

// RevisionOfStat describes an object by the result of Stat.
func RevisionOfStat(attrs *blob.Attributes) Revision {
	var (
		amazon s3.HeadObjectOutput
		google storage.ObjectAttrs
		azure  azureblob.GetPropertiesResponse
	)
	r := Revision{Size: attrs.Size, Modified: attrs.ModTime}
	switch {
	case attrs.As(&amazon):
		r.Tag, r.ID = s3Tag(amazon.ETag), aws.ToString(amazon.VersionId)
	case attrs.As(&google):
		r.Tag, r.Modified = gcsTag(google.Generation, google.Metageneration), time.Time{} // A read has a coarser time.
	case attrs.As(&azure):
		r.Tag = strongTag(azure.ETag)
	}
	return r
}

// RevisionOfRead describes the object that is being read. object must come from Get.
func RevisionOfRead(object io.Reader) Revision { return object.(*resumingReader).revision }

func revisionOf(body *blob.Reader) Revision {
	var (
		amazon s3.GetObjectOutput
		google *storage.Reader
		azure  azblob.DownloadStreamResponse
	)
	r := Revision{Size: body.Size(), Modified: body.ModTime()}
	switch {
	case body.As(&amazon):
		r.Tag, r.ID = s3Tag(amazon.ETag), aws.ToString(amazon.VersionId)
	case body.As(&google):
		r.Tag, r.Modified = gcsTag(google.Attrs.Generation, google.Attrs.Metageneration), time.Time{}
	case body.As(&azure):
		r.Tag = strongTag(azure.ETag)
	}
	return r
}

// RevisionOfListed describes an object that Walk visits.
func RevisionOfListed(object *blob.ListObject) Revision {
	var (
		amazon types.Object
		google storage.ObjectAttrs
		azure  container.BlobItem
	)
	r := Revision{Size: object.Size, Modified: object.ModTime}
	switch {
	case object.As(&amazon):
		r.Tag = s3Tag(amazon.ETag)
	case object.As(&google):
		r.Tag = gcsTag(google.Generation, google.Metageneration)
	case object.As(&azure) && azure.Properties != nil:
		r.Tag = strongTag(azure.Properties.ETag)
	}
	return r
}

// hashTag matches the ETags that Amazon gives: a hash, and the number of parts if there are any.
var hashTag = regexp.MustCompile(`^[[:xdigit:]]{32}(-\d+)?$`)

// s3Tag trusts only a hash. Some compatible servers make a tag of a file's size and time, or give all files one of zeros.
func s3Tag(etag *string) string {
	tag := strongTag(etag)
	if !hashTag.MatchString(tag) || strings.Trim(tag[:32], "0") == "" {
		return ""
	}
	return tag
}

// gcsTag includes the metadata's generation, because Content-Encoding decides which bytes a read gives.
func gcsTag(generation, metageneration int64) string {
	if generation == 0 {
		return ""
	}
	return fmt.Sprint(generation, ".", max(metageneration, 1))
}

// strongTag drops the quotes, which only some replies have. A weak ETag promises nothing about the bytes.
func strongTag[T ~string](etag *T) string {
	if etag == nil || strings.HasPrefix(string(*etag), "W/") {
		return ""
	}
	return strings.Trim(string(*etag), `"`)
}
