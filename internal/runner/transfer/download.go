package transfer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"gocloud.dev/blob"
	"golang.org/x/sync/errgroup"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
)

var errMissing = errors.New("there is no such object, and nothing under that prefix")

func (j *job) download(ctx context.Context) error {
	if !location.IsDirectory(j.key) {
		if err := j.downloadObject(ctx); !bucket.IsNotFound(err) && !errors.Is(err, bucket.ErrFolder) {
			return err
		}
	}
	return j.downloadPrefix(ctx)
}

// downloadObject reads before it lists, since the credentials need not allow listing.
func (j *job) downloadObject(ctx context.Context) error {
	object, err := j.bucket.Get(ctx, j.key, 0, -1)
	if err != nil {
		return err
	}
	defer object.Close()
	content := bufio.NewReader(object)
	_, err = content.Peek(1)
	empty := err == io.EOF //nolint:errorlint // A wrapped EOF is a broken connection.
	if empty {
		var folder bool
		if folder, err = j.hasObjectsUnder(ctx); folder {
			return bucket.ErrFolder
		}
		if bucket.IsDenied(err) {
			err = nil
		}
	}
	if err == nil {
		err = j.save(content, location.PlaceFile(j.key, j.name))
	}
	if err == nil && !empty {
		j.result.Ambiguous, _ = j.hasObjectsUnder(bucket.WithRetryTimeout(ctx, briefRetries))
	}
	return err
}

func (j *job) downloadPrefix(ctx context.Context) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	prefix, found := location.AsPrefix(j.key), false
	fetch := func(name string) {
		group.Go(func() error { return j.fetchListed(groupCtx, prefix+name, path.Join(j.name, name)) })
	}
	// An empty object may turn out to mark a folder, so those wait for the end of the listing.
	var empty []string
	folders := folderSet{}
	err := j.bucket.Walk(groupCtx, prefix, bucket.FullPage, func(object *blob.ListObject) error {
		found = true
		name := strings.TrimPrefix(object.Key, prefix)
		if slices.Contains(strings.Split(name, "/"), "..") {
			return fmt.Errorf(`object %q has ".." in its name`, object.Key)
		}
		if folders.addParents(name); object.Size == 0 {
			empty = append(empty, name)
		} else {
			fetch(name)
		}
		return nil
	})
	for _, name := range empty {
		if err == nil && !folders[name] {
			fetch(name)
		}
	}
	if err = cmp.Or(group.Wait(), err); err == nil && !found {
		return errMissing
	}
	return err
}

func (j *job) fetchListed(ctx context.Context, key, name string) error {
	err := bucket.ErrFolder // Web consoles mark a folder with an empty object that ends in a slash.
	if !strings.HasSuffix(key, "/") {
		err = j.fetch(ctx, key, name)
	}
	if errors.Is(err, bucket.ErrFolder) {
		err = j.workspace.MkdirAll(name, 0o777)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func (j *job) fetch(ctx context.Context, key, name string) error {
	object, err := j.bucket.Get(ctx, key, 0, -1)
	if err != nil {
		return err
	}
	defer object.Close()
	return j.save(object, name)
}

func (j *job) save(object io.Reader, name string) error {
	var size int64
	err := writeWhole(j.workspace, name, 0o666, func(file *os.File) (err error) {
		size, err = io.Copy(file, object)
		return err
	})
	if err == nil {
		j.count(size)
	}
	return err
}
