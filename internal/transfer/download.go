package transfer

import (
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

	"github.com/roiergasias/roiergasias/internal/bucket"
)

const pageSize = 1000

var errMissing = errors.New("there is no such object, and nothing under that prefix")

func (j *job) download(ctx context.Context) error {
	if !isDirectory(j.key) {
		// Reading comes before listing, which the credentials need not allow.
		if err := j.fetch(ctx, j.key, placeFile(j.key, j.name)); !bucket.IsNotFound(err) && !errors.Is(err, bucket.ErrFolder) {
			return err
		}
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	prefix, found := asPrefix(j.key), false
	err := j.list(groupCtx, prefix, func(key string) error {
		found = true
		name := strings.TrimPrefix(key, prefix)
		if slices.Contains(strings.Split(name, "/"), "..") {
			return fmt.Errorf(`object %q has ".." in its name`, key)
		}
		group.Go(func() error { return j.fetchListed(groupCtx, key, path.Join(j.name, name)) })
		return nil
	})
	if err = cmp.Or(group.Wait(), err); err == nil && !found {
		return errMissing
	}
	return err
}

func (j *job) list(ctx context.Context, prefix string, each func(key string) error) error {
	for token := blob.FirstPageToken; len(token) > 0; {
		var page []*blob.ListObject
		var next []byte
		err := bucket.Retry(ctx, func() (err error) {
			page, next, err = j.bucket.ListPage(ctx, token, pageSize, &blob.ListOptions{Prefix: prefix})
			return err
		})
		if err != nil {
			return err
		}
		for _, object := range page {
			if err := each(object.Key); err != nil {
				return err
			}
		}
		token = next
	}
	return nil
}

func (j *job) fetchListed(ctx context.Context, key, name string) error {
	err := bucket.ErrFolder // Consoles stand an empty object with a final slash for a folder.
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
	var size int64
	err = writeWhole(j.workspace, name, 0o666, func(file *os.File) (err error) {
		size, err = io.Copy(file, object)
		return err
	})
	if err == nil {
		j.count(size)
	}
	return err
}
