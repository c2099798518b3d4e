package runs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/code"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/suggest"
)

// Files is a set of files that can be read.
type Files struct {
	Tree tree.Tree
	open func(context.Context, tree.Entry) (io.ReadCloser, error)
}

// Open reads the file at a path of the Tree. If its stored bytes were altered, a Read fails before the
// last of them is returned.
func (f *Files) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	entry, ok := f.Tree.Find(name)
	if !ok || entry.Kind != tree.File {
		return nil, Errorf(ErrNotFound, "there is no file %q%s", name, suggest.Hint(name, f.Tree[:min(len(f.Tree), 1000)].Paths()))
	}
	return f.open(WithStoreTimeout(ctx), entry)
}

// Outputs is the files that a step passed on.
type Outputs struct {
	Files
	// Unfinished means that the step's script failed or was stopped.
	Unfinished bool
	store      *store.Store
}

// Extract writes the files into dir, verified. Unless options allow it to overwrite, anything in the way
// gives a *store.ExistsError before anything is written.
func (o *Outputs) Extract(ctx context.Context, dir string, options store.ExtractOptions) error {
	return o.store.Extract(ctx, o.Tree, dir, options)
}

// Check returns a store.ErrDamaged if any of the files is gone or altered.
func (o *Outputs) Check(ctx context.Context) error {
	return o.store.Check(WithStoreTimeout(ctx), o.Tree)
}

// StoredFiles returns the files of a manifest in a store.
func StoredFiles(ctx context.Context, s *store.Store, manifest string) (*Files, error) {
	t, err := s.Tree(WithStoreTimeout(ctx), tree.Digest(manifest))
	if err != nil {
		return nil, err
	}
	return &Files{Tree: t, open: s.OpenFile}, nil
}

// WithInline lays a spec's inline files over shipped code, which may be nil.
func WithInline(shipped *Files, inline map[string]string) (*Files, error) {
	if shipped == nil {
		shipped = &Files{}
	}
	if len(inline) == 0 {
		return shipped, nil
	}
	archive, err := code.ArchiveFiles(inline)
	if err != nil {
		return nil, err
	}
	over, err := ArchivedFiles(archive)
	if err != nil {
		return nil, err
	}
	return &Files{Tree: tree.Overlay(shipped.Tree, over.Tree), open: func(ctx context.Context, entry tree.Entry) (io.ReadCloser, error) {
		if _, ok := over.Tree.Find(entry.Path); ok {
			return over.open(ctx, entry)
		}
		return shipped.open(ctx, entry)
	}}, nil
}

// ArchivedFiles keeps the archive compressed, and reads it again for each file that is opened.
func ArchivedFiles(archive []byte) (*Files, error) {
	entries := map[string]tree.Entry{}
	err := walkArchive(archive, func(header *tar.Header, content io.Reader) (bool, error) {
		entry := tree.Entry{Path: path.Clean(header.Name), Kind: tree.Symlink, Target: header.Linkname}
		if header.Typeflag == tar.TypeReg {
			hash := sha256.New()
			if _, err := io.Copy(hash, content); err != nil {
				return false, err
			}
			entry = tree.Entry{Path: entry.Path, Kind: tree.File, Size: header.Size, Executable: header.Mode&0o100 != 0, Digest: tree.Sum(hash)}
		}
		entries[entry.Path] = entry
		return false, nil
	})
	if err != nil {
		return nil, err
	}
	t, err := tree.New(slices.Collect(maps.Values(entries)))
	if err != nil {
		return nil, err
	}
	return &Files{Tree: t, open: func(_ context.Context, entry tree.Entry) (file io.ReadCloser, err error) {
		err = walkArchive(archive, func(header *tar.Header, content io.Reader) (bool, error) {
			file = io.NopCloser(content)
			return path.Clean(header.Name) == entry.Path, nil
		})
		return file, err
	}}, nil
}

// walkArchive visits files and symlinks until visit says that it has found its own.
func walkArchive(archive []byte, visit func(*tar.Header, io.Reader) (found bool, err error)) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	reader := tar.NewReader(unzipped)
	for count, size := 1, int64(0); ; count++ {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if size += min(header.Size, code.MaxSize+1); size > code.MaxSize || count > code.MaxFiles {
			return fmt.Errorf("it holds more than %d bytes or %d files", code.MaxSize, code.MaxFiles)
		}
		if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeSymlink {
			continue
		}
		if found, err := visit(header, reader); found || err != nil {
			return err
		}
	}
}

// WithStoreTimeout limits how long reads retry a store that does not answer. It is short, since a person is waiting.
func WithStoreTimeout(ctx context.Context) context.Context {
	return bucket.WithRetryTimeout(ctx, 3*time.Second)
}
