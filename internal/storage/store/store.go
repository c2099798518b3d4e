// Package store keeps what runs produce: files by their content, and each
// step's result, log and checkpoint under the UID of its run. A store is a
// directory or a bucket, and many runs, clusters and laptops may share one.
// docs/store.md describes the layout, and why GC is safe beside running steps.
//
// A writer calls Begin and uses the Run that it returns. A reader calls Run.
// A Workspace turns stored trees back into files. Every Progress may be nil,
// and everything but a Workspace is safe for concurrent use.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
)

// Store is an open store.
type Store struct {
	backend
	name string
	// marked means that the file which gives the format's version is there.
	marked atomic.Bool
}

// backend is what a Store needs from a directory or a bucket.
// Writes are atomic, and a missing key gives ErrNotFound.
type backend interface {
	// open reads length bytes, or with a negative length all, from offset on.
	open(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error)
	stat(ctx context.Context, key string) (keyInfo, error)
	// list returns every key that starts with prefix.
	list(ctx context.Context, prefix string) ([]keyInfo, error)
	write(ctx context.Context, key string, data []byte) error
	// create is write, unless the key exists.
	create(ctx context.Context, key string, data []byte) (created bool, err error)
	// probeCreate tests whether create can skip its check. key must already hold data.
	probeCreate(ctx context.Context, key string, data []byte)
	// writeSealed and writeFile store content, and seal it.
	writeSealed(ctx context.Context, key string, data []byte) error
	writeFile(ctx context.Context, key string, file source) error
	// startLog creates a log, unless the key exists.
	startLog(ctx context.Context, key, spoolDir string) (log *Log, created bool, err error)
	// remove succeeds if the key is missing.
	remove(ctx context.Context, key string) error
	close() error
}

type keyInfo struct {
	key      string
	size     int64
	modified time.Time
	// sealed means that nothing else has written the key since we did. Only stat sets it.
	sealed bool
}

// Open opens the store at an s3://, gs://, azblob:// or file:// URL. It fails
// if the store cannot be read, or has a newer format.
func Open(ctx context.Context, url string, creds bucket.Credentials) (*Store, error) {
	if u, err := location.Parse(url); err == nil && u.Scheme == location.File {
		return OpenVolume(u.Key)
	}
	b, err := bucket.Open(ctx, url, creds)
	if err != nil {
		return nil, fmt.Errorf("store %w", err)
	}
	return open(ctx, &bucketBackend{bucket: b}, location.Redact(url))
}

// OpenDir opens the store in a directory of one user, such as a laptop's or a
// pod's scratch store. The directory is made by the first write. Writes are
// atomic, but do not wait for the disk.
func OpenDir(path string) (*Store, error) { return openDir(path, false) }

// OpenVolume is OpenDir for a volume that pods share: any UID may write what it
// creates, and a write has reached the disk when it returns.
func OpenVolume(path string) (*Store, error) { return openDir(path, true) }

func openDir(path string, shared bool) (*Store, error) {
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return open(context.Background(), &dirBackend{root: root, shared: shared}, path)
}

func open(ctx context.Context, b backend, name string) (*Store, error) {
	s := &Store{backend: b, name: name}
	_, err := load[struct{}](ctx, s, formatKey)
	s.marked.Store(err == nil)
	// A damaged file can be ignored, since every record has its version too.
	if err := ignore(err, ErrNotFound, ErrDamaged); err != nil {
		return nil, errors.Join(err, b.close())
	}
	return s, nil
}

// prepare readies the store for writing.
func (s *Store) prepare(ctx context.Context) error {
	data, err := encode(struct{}{})
	if err == nil && !s.marked.Load() {
		err = s.failed("writing", formatKey, s.write(ctx, formatKey, data))
	}
	if err == nil {
		s.marked.Store(true)
		s.probeCreate(ctx, formatKey, data)
	}
	return err
}

// String returns the store's path or URL, with any password redacted.
func (s *Store) String() string { return s.name }

// Close releases the store's connections.
func (s *Store) Close() error { return s.close() }

// failed says which store and key an error is about.
func (s *Store) failed(doing, key string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store %s: %s %s: %w", s.name, doing, key, err)
}
