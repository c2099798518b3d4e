package code

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The limits on a workflow's code.
const (
	// MaxArchive is the most compressed bytes that travel in a ConfigMap.
	MaxArchive = 900 << 10
	// MaxSize is the most bytes that an archive holds, uncompressed.
	MaxSize = 1 << 30
	// MaxFiles is the most files that Select returns or an archive holds.
	MaxFiles = 200_000
)

// ErrTooLarge means that the code does not fit a ConfigMap, and must go through a store.
var ErrTooLarge = errors.New("the code is larger than 900 KiB compressed")

// Archive packs the files that Select chose as a tar.gz. The same names, bytes and executable bits
// always give the same archive. It stops with ErrTooLarge as soon as it passes MaxArchive.
func Archive(dir string, files []string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	headers, err := describeAll(root, files)
	if err != nil {
		return nil, err
	}
	return pack(headers, func(name string) (io.ReadCloser, error) { return root.Open(name) })
}

// ArchiveFiles packs a workflow's inline files like Archive. One that starts with #! is executable.
func ArchiveFiles(files map[string]string) ([]byte, error) {
	contents := make(map[string]string, len(files))
	var headers []*tar.Header
	for _, given := range slices.Sorted(maps.Keys(files)) {
		name, text := path.Clean(given), files[given]
		if !isInside(given) {
			return nil, fmt.Errorf("file %q must be a relative path inside the workspace", given)
		}
		if _, twice := contents[name]; twice {
			return nil, fmt.Errorf("file %q is given twice", name)
		}
		contents[name] = text
		headers = append(headers, fileHeader(name, int64(len(text)), strings.HasPrefix(text, "#!")))
	}
	for _, h := range headers {
		for dir := path.Dir(h.Name); dir != "."; dir = path.Dir(dir) {
			if _, isFile := contents[dir]; isFile {
				return nil, fmt.Errorf("%q is both a file and the directory of %q", dir, h.Name)
			}
		}
	}
	return pack(headers, func(name string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(contents[name])), nil
	})
}

func isInside(name string) bool {
	return filepath.IsLocal(name) && path.Clean(name) != "." && !strings.ContainsRune(name, 0)
}

func describeAll(root *os.Root, files []string) ([]*tar.Header, error) {
	headers := make([]*tar.Header, len(files))
	for i, name := range files {
		info, err := root.Lstat(name)
		if err != nil {
			return nil, err
		}
		headers[i] = fileHeader(name, info.Size(), info.Mode()&0o100 != 0)
		if info.Mode().Type() == fs.ModeSymlink {
			target, err := root.Readlink(name)
			if err != nil {
				return nil, err
			}
			headers[i] = &tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target, Mode: 0o777}
		}
	}
	return headers, nil
}

func fileHeader(name string, size int64, executable bool) *tar.Header {
	h := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644}
	if executable {
		h.Mode = 0o755
	}
	return h
}

func pack(headers []*tar.Header, open func(name string) (io.ReadCloser, error)) ([]byte, error) {
	var total int64
	for _, h := range headers {
		total += h.Size
	}
	if total > MaxSize {
		return nil, tooLarge(headers)
	}
	slices.SortFunc(headers, func(a, b *tar.Header) int { return cmp.Compare(a.Name, b.Name) })
	var out boundedBuffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	var err error
	for i := 0; i < len(headers) && err == nil; i++ {
		err = packOne(archive, headers[i], open)
	}
	if err = cmp.Or(err, archive.Close(), compressed.Close()); errors.Is(err, ErrTooLarge) {
		return nil, tooLarge(headers)
	} else if err != nil {
		return nil, err
	}
	return out.buffer.Bytes(), nil
}

func packOne(archive *tar.Writer, h *tar.Header, open func(name string) (io.ReadCloser, error)) error {
	if err := archive.WriteHeader(h); err != nil || h.Typeflag != tar.TypeReg {
		return err
	}
	content, err := open(h.Name)
	if err != nil {
		return err
	}
	defer content.Close()
	n, err := io.Copy(archive, content)
	if errors.Is(err, tar.ErrWriteTooLong) || err == nil && n != h.Size {
		return fmt.Errorf("%s changed while it was being read; try again", h.Name)
	}
	return err
}

// tooLarge names the largest file, which is usually data that belongs in .roiignore.
func tooLarge(headers []*tar.Header) error {
	largest := slices.MaxFunc(headers, func(a, b *tar.Header) int { return cmp.Compare(a.Size, b.Size) })
	return fmt.Errorf("%w (its largest file is %s, %d KiB)", ErrTooLarge, largest.Name, largest.Size>>10)
}

type boundedBuffer struct{ buffer bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.buffer.Len()+len(p) > MaxArchive {
		return 0, ErrTooLarge
	}
	return b.buffer.Write(p)
}
