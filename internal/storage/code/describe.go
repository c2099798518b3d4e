package code

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// Describe returns the files in an archive of code.
func Describe(archive []byte) (tree.Tree, error) {
	entries := map[string]tree.Entry{}
	err := Walk(archive, func(header *tar.Header, content io.Reader) (bool, error) {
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
	return tree.New(slices.Collect(maps.Values(entries)))
}

// Walk calls visit for each file and symlink of an archive, until visit reports that it has found what it wants.
func Walk(archive []byte, visit func(*tar.Header, io.Reader) (found bool, err error)) error {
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
		if size += min(header.Size, MaxSize+1); size > MaxSize || count > MaxFiles {
			return fmt.Errorf("it holds more than %d bytes or %d files", MaxSize, MaxFiles)
		}
		if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeSymlink {
			continue
		}
		if found, err := visit(header, reader); found || err != nil {
			return err
		}
	}
}
