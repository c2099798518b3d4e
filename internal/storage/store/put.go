package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/roiergasias/roiergasias/internal/parallel"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// transfersAtOnce bounds memory too: a transfer holds at most one pack.
const transfersAtOnce = 6

var packBuffers = sync.Pool{New: func() any { return new([maxPack]byte) }}

// Put stores the files of t, which are in dir, and keeps them for as long as the
// run is kept. It reads and sends only what the store lacks or holds damaged.
//
// It returns the digest of the manifest, which is empty for an empty tree, and t
// with the place of each file's bytes: only that tree can be read back. If a
// file is no longer as t describes it, the error is scan.ErrChanged.
func (r *Run) Put(ctx context.Context, dir string, t tree.Tree, progress Progress) (tree.Digest, tree.Tree, error) {
	return r.store.put(ctx, inDir(dir), t, progress, r.pin)
}

// PutList stores the manifest of files that the store has already, as from several calls of Put, and keeps them with the run.
func (r *Run) PutList(ctx context.Context, t tree.Tree) (tree.Digest, error) {
	if len(t) == 0 {
		return "", nil
	}
	data, err := encode(t)
	if err != nil {
		return "", err
	}
	manifest := manifestObject(data)
	digest := manifest.files[0].Digest
	suspects, err := r.pin(ctx, digest, keysOf(append(objectsOf(t), manifest)))
	if err != nil {
		return "", err
	}
	if err := r.store.writeSealed(ctx, manifest.key, data); err != nil {
		return "", r.store.failed("writing", manifest.key, err)
	}
	r.store.clearNotices(ctx, []object{manifest}, suspects)
	return digest, nil
}

// protect keeps GC from removing the objects of a manifest, and returns those that readers found altered.
type protect func(ctx context.Context, manifest tree.Digest, keys []string) (suspects, error)

func (s *Store) put(ctx context.Context, from localFiles, t tree.Tree, progress Progress, pin protect) (tree.Digest, tree.Tree, error) {
	if len(t) == 0 {
		return "", nil, nil
	}
	placed, ownPacks := pack(t)
	data, err := encode(placed)
	if err != nil {
		return "", nil, err
	}
	manifest := manifestObject(data)
	objects := append(objectsOf(placed), manifest)
	suspects, err := pin(ctx, manifest.files[0].Digest, keysOf(objects))
	if err != nil {
		return "", nil, err
	}
	missing, err := s.missing(ctx, objects, suspects)
	if err != nil {
		return "", nil, err
	}
	// A pack that came with t may hold other files too, so we cannot make it again.
	if repack, ok := clearLostPacks(placed, missing, ownPacks); ok {
		return s.put(ctx, from, repack, progress, pin)
	}

	contents := slices.DeleteFunc(slices.Clone(missing), func(o object) bool { return o.key == manifest.key })
	err = s.upload(ctx, from, contents, progress)
	if err == nil && len(contents) < len(missing) {
		// The manifest goes last, so that nobody finds one whose files are still to come.
		err = s.failed("writing", manifest.key, s.writeSealed(ctx, manifest.key, data))
	}
	if err != nil {
		return "", nil, err
	}
	s.clearNotices(ctx, missing, suspects)
	return manifest.files[0].Digest, placed, nil
}

func manifestObject(data []byte) object {
	digest := tree.DigestOf(data)
	return object{manifestKey(digest), []tree.Entry{{Digest: digest, Size: int64(len(data))}}}
}

// clearLostPacks reports whether the store lacks a pack that came with t. If so, it returns t
// without the places in those packs and in its own, ready to be packed again.
func clearLostPacks(t tree.Tree, missing []object, ownPacks map[tree.Digest]bool) (tree.Tree, bool) {
	lost := map[tree.Digest]bool{}
	for _, o := range missing {
		if name := o.files[0].Pack; o.packed() && !ownPacks[name] {
			lost[name] = true
		}
	}
	if len(lost) == 0 {
		return nil, false
	}
	t = slices.Clone(t)
	for i, e := range t {
		if lost[e.Pack] || ownPacks[e.Pack] {
			t[i].Pack, t[i].Offset = "", 0
		}
	}
	return t, true
}

func (s *Store) upload(ctx context.Context, from localFiles, objects []object, progress Progress) error {
	var total int64
	for _, o := range objects {
		total += o.end()
	}
	m := newMeter(progress, total)
	return parallel.Each(ctx, transfersAtOnce, objects, func(ctx context.Context, o object) error {
		return from(func(open opener) error {
			if o.packed() {
				return s.uploadPack(ctx, open, o, m)
			}
			return s.uploadBlob(ctx, open, o, m)
		})
	})
}

func (s *Store) uploadBlob(ctx context.Context, open opener, o object, m *meter) error {
	return withSource(open, o.files[0], m, func(file source) error {
		err := s.writeFile(ctx, o.key, file)
		if errors.Is(err, scan.ErrChanged) {
			return scan.ErrChanged
		}
		return s.failed("writing", o.key, err)
	})
}

func (s *Store) uploadPack(ctx context.Context, open opener, o object, m *meter) error {
	buffer := packBuffers.Get().(*[maxPack]byte)
	defer packBuffers.Put(buffer)
	data := buffer[:o.end()]
	for i, e := range o.files {
		if i > 0 && e.Offset == o.files[i-1].Offset {
			continue
		}
		err := withSource(open, e, nil, func(file source) error {
			_, err := io.ReadFull(file.stream(ctx, nil), data[e.Offset:e.Offset+e.Size])
			return err
		})
		if err != nil {
			return err
		}
	}
	if err := s.writeSealed(ctx, o.key, data); err != nil {
		return s.failed("writing", o.key, err)
	}
	m.add(int64(len(data)))
	return nil
}

func withSource(open opener, e tree.Entry, m *meter, use func(source) error) error {
	file, err := open(e.Path)
	if err == nil {
		defer file.Close()
		err = use(source{file, e, m})
	} else if errors.Is(err, os.ErrNotExist) {
		err = scan.ErrChanged
	}
	if err != nil {
		return fmt.Errorf("storing %s: %w", e.Path, err)
	}
	return nil
}
