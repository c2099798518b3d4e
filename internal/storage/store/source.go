package store

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// source is a local file on its way into a store.
type source struct {
	file  io.ReaderAt
	entry tree.Entry
	meter *meter
}

// stream yields the file's bytes, or fails if they are no longer the entry's.
func (s source) stream(ctx context.Context, m *meter) io.Reader {
	return verify(ctx, io.NewSectionReader(s.file, 0, s.entry.Size), s.entry, m, func() error { return scan.ErrChanged })
}

const steadyBlocks = 8 // more than the parts that are sent at once

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// steadyFile lets an upload read a file in any order, and more than once, yet
// never read the whole of it unless it has the bytes of its digest. One pass in
// order notes a checksum of each block, of the last only once the digest holds;
// every other read waits for that checksum, and must match it. File times would
// not do: a write through mmap may leave them.
type steadyFile struct {
	source
	fail func(error) // told of a read that fails

	mu     sync.Mutex
	summed *sync.Cond // sums has grown, or err is set
	sums   []uint32
	err    error
	recent []loadedBlock // the most recently used last
	read   []bool
}

type loadedBlock struct {
	index int64
	data  []byte
}

func newSteadyFile(file source, fail func(error)) *steadyFile {
	s := &steadyFile{source: file, fail: fail, read: make([]bool, (file.entry.Size+blockSize-1)/blockSize)}
	s.summed = sync.NewCond(&s.mu)
	return s
}

// sum is the pass in order, which runs beside the upload.
func (s *steadyFile) sum(ctx context.Context) {
	block := blocks.Get().(*[blockSize]byte)
	defer blocks.Put(block)
	stream := s.stream(ctx, nil)
	var err error
	for left := s.entry.Size; left > 0 && err == nil; left -= blockSize {
		data := block[:min(left, blockSize)]
		_, err = io.ReadFull(stream, data)
		sum := crc32.Checksum(data, castagnoli)
		s.mu.Lock()
		if s.err = err; err == nil {
			s.sums = append(s.sums, sum)
		} else {
			s.fail(err)
		}
		s.mu.Unlock()
		s.summed.Broadcast()
	}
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
	for index >= int64(len(s.sums)) {
		if s.err != nil {
			return nil, s.err
		}
		s.summed.Wait()
	}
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
		return nil, scan.ErrChanged
	}
	if !s.read[index] {
		s.read[index] = true
		s.meter.add(int64(size))
	}
	s.recent = append(s.recent, loadedBlock{index, data})
	return data, nil
}
