package store

import (
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestOpeningAndReadingWriteNothing(t *testing.T) {
	dir := t.TempDir()
	s := got(OpenDir(filepath.Join(dir, "store")))(t)
	_, err := s.Run("run").Result(t.Context(), train)
	failsWith(t, err, ErrNotFound)
	testkit.Alike(t, nil, got(s.Runs(t.Context()))(t))
	testkit.Alike(t, GCReport{}, got(s.GC(t.Context(), GCOptions{}))(t))
	files{}.areIn(t, dir)
}

func TestAVolumeIsOpenToOtherUIDs(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	root := filepath.Join(t.TempDir(), "claim", "store")
	run := begin(t, got(OpenVolume(root))(t), "run")
	manifest, _ := files{"a": "1", "b": "2", "big": large(1)}.put(t, run)
	got(run.Commit(t.Context(), train, Result{Outputs: manifest}))(t)
	testkit.Must(t, got(run.NewLog(t.Context(), train, ""))(t).Close(t.Context()))
	testkit.Must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && (info.IsDir() && info.Mode().Perm() != 0o777 || info.Mode()&0o044 != 0o044) {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
}

// A limit on the size of files makes the kernel refuse writes as a full disk
// does, and unlike a small file system needs no privileges.
func TestAFullDiskSaysSoAndLosesNothing(t *testing.T) {
	s, ctx := dirStore(t), t.Context()
	run, earlier := begin(t, s, "run"), files{"a": "1", "b": "2"}
	manifest, _ := earlier.put(t, run)
	_, tooBig := files{"big": noise(1, 9<<20)}.put(t, run)
	dir := files{"big": noise(2, 9<<20)}.writeTo(t, t.TempDir())
	w := got(NewWorkspace(t.TempDir(), s))(t)

	var limit syscall.Rlimit
	testkit.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	signal.Ignore(syscall.SIGXFSZ)
	testkit.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 8 << 20, Max: limit.Max}))
	_, _, putErr := run.Put(ctx, dir, got(scan.All(ctx, dir, nil))(t), nil)
	_, commitErr := run.Commit(ctx, train, Result{Values: map[string]string{"v": strings.Repeat("x", 9<<20)}})
	syncErr := w.Sync(ctx, tooBig, nil)
	testkit.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	for _, err := range []error{putErr, commitErr, syncErr} {
		failsWith(t, err, syscall.EFBIG)
	}
	files{}.areIn(t, w.Dir())
	testkit.Alike(t, 0, len(got(os.ReadDir(filepath.Join(s.String(), tempDir)))(t)))
	testkit.Alike(t, nil, got(run.results(ctx))(t))
	earlier.areStored(t, s, manifest)
}
