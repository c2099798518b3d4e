package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// Tree reads and validates a manifest. The empty digest gives the empty tree.
func (s *Store) Tree(ctx context.Context, manifest tree.Digest) (tree.Tree, error) {
	if err := checkDigests(manifest); err != nil || manifest == "" {
		return nil, err
	}
	key := manifestKey(manifest)
	data, err := s.read(ctx, key)
	if err != nil {
		return nil, s.readFailed(key, "", err)
	}
	if tree.DigestOf(data) != manifest {
		return nil, s.altered(ctx, key, "")
	}
	t, err := decode[tree.Tree](data)
	return t, s.failed("reading", key, err)
}

// OpenFile streams one file of a stored tree. If its bytes are wrong, a Read
// fails with a DamagedError before the last of them is returned.
func (s *Store) OpenFile(ctx context.Context, e tree.Entry) (io.ReadCloser, error) {
	if err := (tree.Tree{e}).Validate(); err != nil {
		return nil, err
	}
	if e.Kind != tree.File {
		return nil, fmt.Errorf("%s is a %s, not a file", e.Path, e.Kind)
	}
	return s.openFile(ctx, e, nil)
}

func (s *Store) openFile(ctx context.Context, e tree.Entry, m *meter) (io.ReadCloser, error) {
	key := contentKey(e)
	if key == "" {
		return io.NopCloser(strings.NewReader("")), nil
	}
	body, err := s.open(ctx, key, e.Offset, e.Size)
	if err != nil {
		return nil, s.readFailed(key, e.Path, err)
	}
	return verifiedFile{verify(ctx, body, e, m, func() error { return s.altered(ctx, key, e.Path) }), body}, nil
}

type verifiedFile struct {
	*verifier
	io.Closer
}

// readRange reads a range of a pack into data, and verifies each file in it.
func (s *Store) readRange(ctx context.Context, o object, data []byte) error {
	body, err := s.open(ctx, o.key, o.start(), int64(len(data)))
	if err != nil {
		return s.readFailed(o.key, o.files[0].Path, err)
	}
	defer body.Close()
	data, err = readUpTo(body, data)
	if err != nil && !ended(err) {
		return s.readFailed(o.key, o.files[0].Path, err)
	}
	for _, e := range o.files {
		if at := e.Offset - o.start(); at+e.Size > int64(len(data)) || tree.DigestOf(data[at:at+e.Size]) != e.Digest {
			return s.altered(ctx, o.key, e.Path)
		}
	}
	return nil
}

// readFailed is like failed, but for content: a missing object is a DamagedError.
func (s *Store) readFailed(key, path string, err error) error {
	switch {
	case errors.Is(err, ErrNotFound):
		return &DamagedError{Store: s.name, Key: key, Path: path, Missing: true}
	case errors.Is(err, ErrDamaged):
		return err
	}
	return s.failed("reading", key, err)
}

// checkDigests refuses malformed digests, so that a bad record cannot choose a path.
func checkDigests(digests ...tree.Digest) error {
	for _, d := range digests {
		if d != "" && !d.Valid() {
			return fmt.Errorf("%.80q is not a digest", d)
		}
	}
	return nil
}
