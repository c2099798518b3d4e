//go:build bench

package bench

import (
	"bytes"
	crand "crypto/rand"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// A dataSet is files of random bytes, which no store has seen and none can compress.
type dataSet struct {
	seed  [32]byte
	sizes []int
}

func newDataSet(sizes []int) dataSet {
	d := dataSet{sizes: sizes}
	crand.Read(d.seed[:])
	return d
}

func sameSizes(count, size int) []int { return slices.Repeat([]int{size}, count) }

// each visits every file's path and bytes, a hundred files to a directory.
func (d dataSet) each(dir string, visit func(path string, content io.Reader)) {
	random := rand.NewChaCha8(d.seed)
	for i, size := range d.sizes {
		visit(fmt.Sprintf("%s/%02d/%05d", dir, i/100, i), io.LimitReader(random, int64(size)))
	}
}

func (d dataSet) write(b *testing.B, dir string) {
	d.each(dir, func(path string, content io.Reader) {
		testkit.Must(b, os.MkdirAll(filepath.Dir(path), 0o777))
		file, err := os.Create(path)
		testkit.Must(b, err)
		_, err = io.Copy(file, content)
		testkit.Must(b, err)
		testkit.Must(b, file.Close())
	})
}

func (d dataSet) check(b *testing.B, dir string) {
	want, got := make([]byte, 1<<20), make([]byte, 1<<20)
	d.each(dir, func(path string, content io.Reader) {
		file, err := os.Open(path)
		testkit.Must(b, err)
		defer file.Close()
		for n := len(want); n == len(want); {
			n, _ = io.ReadFull(content, want)
			if m, _ := io.ReadFull(file, got); !bytes.Equal(want[:n], got[:m]) {
				b.Fatalf("%s arrived with other bytes", path)
			}
		}
	})
}
