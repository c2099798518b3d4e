package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/atomicfile"
)

// dirBackend keeps each key as a file. A write goes to a temporary file, which
// then takes the key's name.
type dirBackend struct {
	root string
	// shared means a volume: other UIDs write here too, and data must survive the loss of this machine.
	shared bool
	// noClones means that the file system has refused to clone a file.
	noClones atomic.Bool
}

func (d *dirBackend) path(key string) string { return filepath.Join(d.root, key) }

func (d *dirBackend) close() error { return nil }

func (d *dirBackend) open(_ context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	file, err := os.Open(d.path(key))
	if err != nil {
		return nil, orNotFound(err)
	}
	if length < 0 {
		length = math.MaxInt64
	}
	return readCloser{io.NewSectionReader(file, offset, length), file}, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

func orNotFound(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotFound
	}
	return err
}

// seal returns the microseconds that we put into an object's modification time.
// A write by another program almost certainly changes them.
func seal(key string) time.Duration {
	return time.Duration(1+crc32.ChecksumIEEE([]byte(key))%999_999) * time.Microsecond
}

func (d *dirBackend) stat(_ context.Context, key string) (keyInfo, error) {
	info, err := os.Stat(d.path(key))
	if err != nil {
		return keyInfo{}, orNotFound(err)
	}
	return keyInfo{key, info.Size(), info.ModTime(), time.Duration(info.ModTime().Nanosecond()) == seal(key)}, nil
}

func (d *dirBackend) list(ctx context.Context, prefix string) ([]keyInfo, error) {
	dir, start := path.Split(prefix)
	children, err := os.ReadDir(d.path(dir))
	if err != nil {
		return nil, ignore(err, fs.ErrNotExist)
	}
	var keys []keyInfo
	for _, child := range children {
		// No key starts with a dot; .DS_Store and NFS's leftovers do.
		if !strings.HasPrefix(child.Name(), start) || strings.HasPrefix(child.Name(), ".") {
			continue
		}
		if child.IsDir() {
			below, err := d.list(ctx, dir+child.Name()+"/")
			if err != nil {
				return nil, err
			}
			keys = append(keys, below...)
		} else if info, err := child.Info(); err == nil {
			keys = append(keys, keyInfo{key: dir + child.Name(), size: info.Size(), modified: info.ModTime()})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return keys, ctx.Err()
}

func (d *dirBackend) write(_ context.Context, key string, data []byte) error {
	return d.publish(key, bytes.NewReader(data), os.Rename)
}

func (d *dirBackend) create(_ context.Context, key string, data []byte) (bool, error) {
	err := d.publish(key, bytes.NewReader(data), atomicfile.Disk{KeepExisting: true}.Rename)
	return err == nil, ignore(err, fs.ErrExist)
}

func (d *dirBackend) probeCreate(context.Context, string, []byte) {}

func (d *dirBackend) writeSealed(_ context.Context, key string, data []byte) error {
	return d.publish(key, bytes.NewReader(data), sealAs(key))
}

func (d *dirBackend) writeFile(ctx context.Context, key string, file source) error {
	if d.cloneIn(ctx, key, file) {
		return nil
	}
	return d.publish(key, file.stream(ctx, file.meter), sealAs(key))
}

// sealAs returns a rename that first seals the file.
func sealAs(key string) func(from, to string) error {
	return func(from, to string) error {
		// An object without its seal is only slower to check.
		_ = os.Chtimes(from, time.Time{}, time.Now().Truncate(time.Second).Add(seal(key)-time.Second))
		return os.Rename(from, to)
	}
}

// publish is like atomicfile.Write, but its temporary file is in tempDir, where GC looks for leftovers.
func (d *dirBackend) publish(key string, content io.Reader, rename func(from, to string) error) error {
	file, err := d.createFile(tempDir + rand.Text())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return d.complete(key, file, file.Name(), err, rename)
}

// complete closes the file at temp and gives it the key's name. If writing it ended with err, it removes it instead.
func (d *dirBackend) complete(key string, file *os.File, temp string, err error, rename func(from, to string) error) error {
	if err == nil && d.shared {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = d.inParent(d.path(key), func() error { return rename(temp, d.path(key)) })
	}
	if err != nil {
		_ = os.Remove(temp)
		return err
	}
	d.syncDir(filepath.Dir(d.path(key)))
	return nil
}

func (d *dirBackend) createFile(key string) (file *os.File, err error) {
	err = d.inParent(d.path(key), func() error {
		file, err = os.OpenFile(d.path(key), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		return err
	})
	if err == nil {
		d.share(file)
	}
	return file, err
}

// share lets every UID read a new file on a volume.
func (d *dirBackend) share(file *os.File) {
	if d.shared {
		_ = file.Chmod(0o644) // Whatever the umask; some volumes have no modes at all.
	}
}

// inParent calls do. If the directory of name is missing, it creates that and calls do again.
// This may take several tries, since remove deletes empty directories.
func (d *dirBackend) inParent(name string, do func() error) error {
	err := do()
	for try := 0; try < 10 && errors.Is(err, fs.ErrNotExist); try++ {
		if err = d.mkdir(filepath.Dir(name)); err == nil {
			err = do()
		}
	}
	return err
}

func (d *dirBackend) mkdir(dir string) error {
	if !d.shared {
		return os.MkdirAll(dir, 0o777)
	}
	// Another UID must not see the directory before its mode is set.
	temp := filepath.Join(filepath.Dir(dir), "."+rand.Text())
	if err := d.inParent(temp, func() error { return os.Mkdir(temp, 0o777) }); err != nil {
		return err
	}
	_ = os.Chmod(temp, 0o777|fs.ModeSetgid)
	if err := os.Rename(temp, dir); err != nil {
		_ = os.Remove(temp)
		return ignore(err, fs.ErrExist)
	}
	d.syncDir(filepath.Dir(dir))
	return nil
}

// syncDir makes a new name in a shared directory durable, where the file system can.
func (d *dirBackend) syncDir(dir string) {
	if !d.shared {
		return
	}
	if file, err := os.Open(dir); err == nil {
		_, _ = file.Sync(), file.Close()
	}
}

func (d *dirBackend) startLog(_ context.Context, key, _ string) (*Log, bool, error) {
	file, err := d.createFile(key)
	if err != nil {
		return nil, false, ignore(err, fs.ErrExist)
	}
	return &Log{file: file, flush: func(context.Context) error {
		if d.shared {
			return file.Sync()
		}
		return nil
	}}, true, nil
}

func (d *dirBackend) remove(_ context.Context, key string) error {
	err := os.Remove(d.path(key))
	if strings.Count(key, "/") > 2 {
		_ = os.Remove(filepath.Dir(d.path(key))) // A run's own directory, once it is empty.
	}
	return ignore(err, fs.ErrNotExist)
}
