package store

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/roiergasias/roiergasias/internal/tree"
)

// source is a local file on its way into a store.
type source struct {
	file  io.ReaderAt
	entry tree.Entry
	meter *meter
}

// stream yields the file's bytes, or fails if they are no longer the entry's.
func (s source) stream(ctx context.Context, m *meter) io.Reader {
	return verify(ctx, io.NewSectionReader(s.file, 0, s.entry.Size), s.entry, m, func() error { return tree.ErrChanged })
}

const steadyBlocks = 8 // more than the parts that are sent at once

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// steadyFile lets an upload read a file in any order, and more than once, yet
// never yields a byte that does not belong under the file's digest. One pass in
// order checks the digest and notes a checksum of each block; every later read
// must match it. File times would not do: a write through mmap may leave them.
type steadyFile struct {
	source
	fail func(error) // told of a read that fails
	sums []uint32

	mu     sync.Mutex
	recent []loadedBlock // the most recently used last
	read   []bool
}

type loadedBlock struct {
	index int64
	data  []byte
}

func newSteadyFile(ctx context.Context, file source, fail func(error)) (*steadyFile, error) {
	s := &steadyFile{source: file, fail: fail}
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	stream := file.stream(ctx, nil)
	for left := file.entry.Size; left > 0; left -= blockSize {
		data := block[:min(left, blockSize)]
		if _, err := io.ReadFull(stream, data); err != nil {
			return nil, err
		}
		s.sums = append(s.sums, crc32.Checksum(data, castagnoli))
	}
	s.read = make([]bool, len(s.sums))
	return s, nil
}

func (s *steadyFile) ReadAt(p []byte, offset int64) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for n < len(p) {
		at := offset + int64(n)
		if at >= s.entry.Size {
			return n, io.EOF
		}
		data, err := s.block(at / blockSize)
		if err != nil {
			s.fail(err)
			return n, err
		}
		n += copy(p[n:], data[at%blockSize:])
	}
	return n, nil
}

func (s *steadyFile) block(index int64) ([]byte, error) {
	if i := slices.IndexFunc(s.recent, func(b loadedBlock) bool { return b.index == index }); i >= 0 {
		b := s.recent[i]
		s.recent = append(slices.Delete(s.recent, i, i+1), b)
		return b.data, nil
	}
	var data []byte
	if len(s.recent) == steadyBlocks {
		data = s.recent[0].data
		s.recent = slices.Delete(s.recent, 0, 1)
	}
	size := int(min(blockSize, s.entry.Size-index*blockSize))
	data = slices.Grow(data[:0], size)[:size]
	n, err := s.file.ReadAt(data, index*blockSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if n < size || crc32.Checksum(data, castagnoli) != s.sums[index] {
		return nil, tree.ErrChanged
	}
	if !s.read[index] {
		s.read[index] = true
		s.meter.add(int64(size))
	}
	s.recent = append(s.recent, loadedBlock{index, data})
	return data, nil
}
