package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	for _, c := range []struct {
		disk          Disk
		fillErr, want error
		content       string
	}{
		{Disk{}, nil, nil, "new"},
		{Disk{}, fs.ErrInvalid, fs.ErrInvalid, "old"},
		{Disk{KeepExisting: true}, nil, fs.ErrExist, "old"},
	} {
		name := filepath.Join(t.TempDir(), "a")
		testkit.Must(t, os.WriteFile(name, []byte("old"), 0o600))
		err := Write(c.disk, name, 0o600, func(file *os.File) error {
			_, err := file.WriteString("new")
			return errors.Join(err, c.fillErr)
		})
		content, _ := os.ReadFile(name)
		left, _ := os.ReadDir(filepath.Dir(name))
		if !errors.Is(err, c.want) || string(content) != c.content || len(left) != 1 {
			t.Errorf("%+v: got %v, the content %q and the files %v", c, err, content, left)
		}
	}
}
