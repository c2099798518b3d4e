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

const cachedBlocks = 8 // more than the parts that are sent at once

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checkedFile lets an upload read a file in any order and more than once, and fails the upload if the
// file no longer matches its digest. The method sum reads the file once in order and records a checksum
// of each block. It records the last one only if the digest matches. ReadAt waits for a block's checksum
// and compares it. File times are not enough, because a write through mmap may not change them.
type checkedFile struct {
	source
	fail func(error) // called when a read fails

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

func newCheckedFile(file source, fail func(error)) *checkedFile {
	s := &checkedFile{source: file, fail: fail, read: make([]bool, (file.entry.Size+blockSize-1)/blockSize)}
	s.summed = sync.NewCond(&s.mu)
	return s
}

// sum reads the file in order. It runs while the upload does.
func (s *checkedFile) sum(ctx context.Context) {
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

func (s *checkedFile) ReadAt(p []byte, offset int64) (n int, err error) {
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

func (s *checkedFile) block(index int64) ([]byte, error) {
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
	if len(s.recent) == cachedBlocks {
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
