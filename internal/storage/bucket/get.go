package bucket

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
)

// ErrFolder means that an object only marks a directory. Azure accounts with a hierarchical
// namespace have such objects, and so does SeaweedFS.
var ErrFolder = errors.New("it is a folder")

// Get streams length bytes of an object from offset on, or with a negative length the rest. After
// a broken connection it resumes where it was, and fails if the object was replaced in between.
func (b *Bucket) Get(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	r := &resumingReader{ctx: ctx, bucket: b, key: key, offset: offset, left: length}
	if err := b.read(ctx, key, r.open); err != nil {
		return nil, err
	}
	if isFolder(r.body) {
		return nil, errors.Join(ErrFolder, r.Close())
	}
	return r, nil
}

type resumingReader struct {
	ctx      context.Context
	bucket   *Bucket
	key      string
	body     *blob.Reader // nil once broken
	version  string
	revision Revision
	offset   int64
	left     int64 // negative for the rest of the object
}

func (r *resumingReader) open() error {
	body, err := r.bucket.NewRangeReader(r.ctx, r.key, r.offset, r.left, nil)
	if err != nil {
		return err
	}
	if r.version != "" && versionOf(body) != r.version {
		_ = body.Close()
		return errors.New("the object was replaced while it was being read")
	}
	r.body, r.version, r.revision = body, versionOf(body), revisionOf(body)
	return nil
}

// Read gets the full retry timeout on each call, so a long download survives many outages.
func (r *resumingReader) Read(p []byte) (n int, err error) {
	ended := false
	err = Retry(r.ctx, func() (err error) {
		if r.body == nil {
			if err := r.open(); err != nil {
				return err
			}
		}
		n, err = r.body.Read(p)
		r.offset, r.left = r.offset+int64(n), r.left-int64(n)
		if ended = err == io.EOF || r.left == 0; ended || err == nil { //nolint:errorlint // A wrapped EOF is a broken connection.
			return nil
		}
		// A broken body is not read again: net/http would then report a clean end.
		if _ = r.Close(); n > 0 {
			return nil
		}
		return err
	})
	if ended {
		return n, io.EOF
	}
	return n, err
}

func (r *resumingReader) Close() error {
	body := r.body
	if r.body = nil; body == nil {
		return nil
	}
	return body.Close()
}

// versionOf returns a text that changes whenever the object is replaced.
func versionOf(body *blob.Reader) string {
	var (
		amazon s3.GetObjectOutput
		google *storage.Reader
		azure  azblob.DownloadStreamResponse
	)
	switch {
	case body.As(&amazon) && amazon.ETag != nil:
		return *amazon.ETag
	case body.As(&google):
		return strconv.FormatInt(google.Attrs.Generation, 10)
	case body.As(&azure) && azure.ETag != nil:
		return string(*azure.ETag)
	}
	return body.ModTime().String()
}

func isFolder(body *blob.Reader) bool {
	if body.Size() > 0 {
		return false
	}
	if kind, _, _ := strings.Cut(body.ContentType(), ";"); kind == "application/x-directory" || kind == "httpd/unix-directory" {
		return true
	}
	var amazon s3.GetObjectOutput
	if body.As(&amazon) {
		return amazon.ETag != nil && *amazon.ETag == `""` // A real object has a tag, even if it is empty.
	}
	var response azblob.DownloadStreamResponse
	if !body.As(&response) {
		return false
	}
	for name, value := range response.Metadata {
		if strings.EqualFold(name, "hdi_isfolder") && value != nil {
			return *value == "true"
		}
	}
	return false
}
