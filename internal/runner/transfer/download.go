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
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

const errNoObjects = missingError("there is no such object, and nothing under that prefix")

func (j *job) download(ctx context.Context) error {
	if !location.IsDirectory(j.key) {
		if err := j.downloadObject(ctx); !isNoObject(err) {
			return err
		}
	}
	j.result.Data, j.result.Fingerprint = Data{}, ""
	return j.downloadPrefix(ctx)
}

// openObject reads before it lists, since the credentials need not allow listing.
func (j *job) openObject(ctx context.Context) (_ openedObject, empty bool, _ error) {
	object, err := j.bucket.Get(ctx, j.key, 0, -1)
	if err != nil {
		return openedObject{}, false, err
	}
	content := bufio.NewReader(object)
	_, err = content.Peek(1)
	if empty = err == io.EOF; empty { //nolint:errorlint // A wrapped EOF is a broken connection.
		var folder bool
		if folder, err = j.hasObjectsUnder(ctx); folder {
			err = bucket.ErrFolder
		} else if bucket.IsDenied(err) {
			err = nil
		}
	}
	if err != nil {
		_ = object.Close()
	}
	return openedObject{content, object, versionOf(j.key, bucket.Version(object)), bucket.RevisionOfRead(object)}, empty, err
}

func (j *job) downloadObject(ctx context.Context) error {
	object, empty, err := j.openObject(ctx)
	if err != nil {
		return err
	}
	defer object.Close()
	j.result.Data = Data{Single: true, Version: object.version}
	j.result.Fingerprint = fingerprintOf(j.key, object.revision)
	if err = j.save(ctx, object, path.Base(j.key)); err == nil && !empty {
		j.result.Ambiguous, _ = j.hasObjectsUnder(bucket.WithRetryTimeout(ctx, briefRetries))
	}
	return err
}

func (j *job) downloadPrefix(ctx context.Context) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	prefix, listing := location.AsPrefix(j.key), newListing()
	fetch := func(name string, listed bucket.Revision) {
		confirm := func(read bucket.Revision) { listing.confirm(listed, read) }
		group.Go(func() error { return j.fetchListed(groupCtx, prefix+name, path.Join(".", name), confirm) })
	}
	// An empty object may turn out to mark a folder, so those wait for the end of the listing.
	var empty []string
	folders := folderSet{}
	err := j.bucket.Walk(groupCtx, prefix, bucket.FullPage, func(object *blob.ListObject) error {
		listing.add(object)
		name := strings.TrimPrefix(object.Key, prefix)
		if slices.Contains(strings.Split(name, "/"), "..") {
			return fmt.Errorf(`object %q has ".." in its name`, object.Key)
		}
		if folders.addParents(name); object.Size == 0 {
			empty = append(empty, name)
		} else {
			fetch(name, bucket.RevisionOfListed(object))
		}
		return nil
	})
	for _, name := range empty {
		if err == nil && !folders[name] {
			fetch(name, bucket.Revision{})
		}
	}
	if err = cmp.Or(group.Wait(), err); err == nil && listing.objects == 0 {
		return errNoObjects
	}
	j.result.Data.Version, j.result.Fingerprint = listing.version(), listing.fingerprint()
	return err
}

func (j *job) fetchListed(ctx context.Context, key, name string, confirm func(bucket.Revision)) error {
	err := bucket.ErrFolder // Web consoles mark a folder with an empty object that ends in a slash.
	if !strings.HasSuffix(key, "/") {
		err = j.fetch(ctx, key, name, confirm)
	}
	if errors.Is(err, bucket.ErrFolder) {
		err = j.workspace.MkdirAll(j.placeOf(name), 0o777)
		j.got(tree.Entry{Path: name, Kind: tree.Dir})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func (j *job) fetch(ctx context.Context, key, name string, confirm func(bucket.Revision)) error {
	object, err := j.bucket.Get(ctx, key, 0, -1)
	if err != nil {
		return err
	}
	defer object.Close()
	confirm(bucket.RevisionOfRead(object))
	return j.save(ctx, object, name)
}

func (j *job) save(ctx context.Context, object io.Reader, name string) error {
	e := tree.Entry{Path: name, Kind: tree.File}
	err := writeWhole(j.workspace, j.placeOf(name), 0o666, func(file *os.File) (err error) {
		e.Size, e.Digest, err = scan.CopyAndHash(ctx, file, object)
		return err
	})
	if err == nil {
		j.got(e)
	}
	return err
}
