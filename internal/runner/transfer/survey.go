package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"gocloud.dev/blob"

	"github.com/roiergasias/roiergasias/internal/storage/atomicfile"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
)

// Survey sums up the names and versions of objects, in constant memory and in any order.
type Survey struct {
	Objects int64
	sum     [sha256.Size / 8]uint64
}

// Digest stands for all that was added.
func (s *Survey) Digest() string {
	return fmt.Sprintf("%016x%016x%016x%016x", s.sum[0], s.sum[1], s.sum[2], s.sum[3])
}

func (s *Survey) mix(parts ...string) {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	for i := range s.sum {
		s.sum[i] += binary.BigEndian.Uint64(hash[8*i:])
	}
}

// Add adds a URL, and the objects that a download of it would give. It reads none of them. Having none is no error.
func (s *Survey) Add(ctx context.Context, url string, credentials bucket.Credentials) error {
	u, err := location.ParseDownload(url)
	if err != nil {
		return err
	}
	s.mix(url)
	found := func(name, version string) {
		s.Objects++
		s.mix(url, name, version)
	}
	switch {
	case location.IsWeb(url):
		err = surveyWeb(ctx, url, credentials, found)
	case u.Scheme == location.File:
		err = surveyDisk(ctx, u, found)
	default:
		err = surveyBucket(ctx, u, credentials, found)
	}
	if err != nil && !errors.Is(err, ErrMissing) {
		return fmt.Errorf("could not list %s: %w", location.Redact(url), err)
	}
	return nil
}

func surveyWeb(ctx context.Context, url string, credentials bucket.Credentials, found func(name, version string)) error {
	version, err := webVersion(ctx, url, Options{Credentials: credentials})
	if err != nil {
		return err
	}
	if version == "" {
		return errors.New("the server sends neither a strong ETag nor Last-Modified, so only a download could show a change")
	}
	found("", version)
	return nil
}

func surveyBucket(ctx context.Context, u location.URL, credentials bucket.Credentials, found func(name, version string)) (err error) {
	j := &job{key: u.Key}
	u.Key = ""
	if j.bucket, err = bucket.Open(ctx, u.String(), credentials); err != nil {
		return err
	}
	defer j.bucket.Close()
	if !location.IsDirectory(j.key) {
		object, err := j.bucket.Stat(ctx, j.key)
		if err == nil && object.Size == 0 {
			_, err = j.objectVersion(ctx) // It may only mark a folder.
		}
		if err == nil {
			found("", j.bucket.Tag(object))
		}
		if !isNoObject(err) {
			return err
		}
	}
	return j.bucket.Walk(ctx, location.AsPrefix(j.key), bucket.FullPage, func(object *blob.ListObject) error {
		if !strings.HasSuffix(object.Key, "/") {
			found(object.Key, j.bucket.ListedTag(object))
		}
		return nil
	})
}

func surveyDisk(ctx context.Context, u location.URL, found func(name, version string)) error {
	if err := u.CheckForPod(); err != nil {
		return err
	}
	if _, err := os.Stat(u.Key); errors.Is(err, fs.ErrNotExist) {
		return whyAbsent(path.Clean(u.Key))
	}
	return surveyFiles(ctx, u.Key, found)
}

// surveyFiles follows symlinks, as walk does. It reads a directory in pages.
func surveyFiles(ctx context.Context, name string, found func(name, version string), parents ...fs.FileInfo) error {
	info, err := describe(disk{}, name)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		found(name, fmt.Sprint(info.Size(), info.ModTime().UnixNano()))
		return ctx.Err()
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return fmt.Errorf("symlink %q points to a directory that holds it", name)
	}
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	for {
		children, err := dir.Readdirnames(bucket.FullPage)
		for i := 0; i < len(children) && err == nil; i++ {
			// The first is an upload that is not complete. The second is at the top of a volume, and only root may read it.
			if child := children[i]; !strings.HasPrefix(child, atomicfile.TempPrefix) && child != "lost+found" {
				err = surveyFiles(ctx, location.AsPrefix(name)+child, found, append(parents, info)...)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
