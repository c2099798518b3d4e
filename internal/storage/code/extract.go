package code

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// Extract unpacks an archive into dir, which it creates if needed, over any files of the same
// names. It writes nothing outside dir, and no more than MaxSize bytes in MaxFiles files.
func Extract(r io.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	links, err := extractAll(r, root)
	// Only now is it known where a link leads, since it may lead through a later one.
	for _, link := range links {
		if linkErr := checkLink(root, link); linkErr != nil {
			err = errors.Join(err, linkErr, root.Remove(link))
		}
	}
	if err != nil {
		return fmt.Errorf("unpacking the code: %w", err)
	}
	return nil
}

func extractAll(r io.Reader, root *os.Root) (links []string, err error) {
	compressed, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	archive := tar.NewReader(compressed)
	for files, room := 0, int64(MaxSize); ; files++ {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, io.LimitReader(compressed, MaxArchive)) // The checksum comes last.
			return links, err
		} else if err != nil {
			return links, err
		}
		if room -= h.Size; room < 0 || files == MaxFiles {
			return links, fmt.Errorf("it is larger than the limit of %d MiB in %d files", MaxSize>>20, MaxFiles)
		}
		if err := extractOne(root, h, archive); err != nil {
			return links, err
		}
		if h.Typeflag == tar.TypeSymlink {
			links = append(links, path.Clean(h.Name))
		}
	}
}

func extractOne(root *os.Root, h *tar.Header, content io.Reader) error {
	name := path.Clean(h.Name)
	switch {
	case !isInside(h.Name):
		return fmt.Errorf("%q lies outside the workspace", h.Name)
	case h.Typeflag != tar.TypeReg && h.Typeflag != tar.TypeSymlink:
		return fmt.Errorf("%q is neither a file nor a symlink", h.Name)
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if h.Typeflag == tar.TypeSymlink {
		return root.Symlink(h.Linkname, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, h.FileInfo().Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
