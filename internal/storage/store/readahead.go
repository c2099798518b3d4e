package store

import (
	"context"
	"io"
)

// One connection to a cloud's bucket carries about 100 MB/s, so a large object
// is read as several ranges at once.
const (
	rangeSize    = maxPack
	rangesAtOnce = 4
	// minReadAhead is the shortest read that gains from this.
	minReadAhead = rangesAtOnce * rangeSize
)

// readAhead yields the bytes of an object in order, while it fetches the next ranges.
type readAhead struct {
	ctx          context.Context
	cancel, done func()
	open         func(ctx context.Context, offset, length int64) (io.ReadCloser, error)
	next, end    int64
	queue        []*fetchedRange
}

type fetchedRange struct {
	ready  chan struct{}
	buffer *[rangeSize]byte
	unread []byte
	err    error // comes after unread; io.EOF if the object ends early
}

func (r *readAhead) fill() {
	for ; len(r.queue) < rangesAtOnce && r.next < r.end; r.next += rangeSize {
		part := &fetchedRange{ready: make(chan struct{}), buffer: packBuffers.Get().(*[rangeSize]byte)}
		r.queue = append(r.queue, part)
		offset, length := r.next, min(rangeSize, r.end-r.next)
		go func() {
			defer close(part.ready)
			body, err := r.open(r.ctx, offset, length)
			if err == nil {
				part.unread, err = readUpTo(body, part.buffer[:length])
				_ = body.Close()
			}
			part.err = err
		}()
	}
}

func (r *readAhead) Read(p []byte) (int, error) {
	for r.fill(); len(r.queue) > 0; r.fill() {
		part := r.queue[0]
		<-part.ready
		if n := copy(p, part.unread); len(part.unread) > 0 {
			part.unread = part.unread[n:]
			return n, nil
		}
		if part.err != nil {
			return 0, part.err
		}
		packBuffers.Put(part.buffer)
		r.queue = r.queue[1:]
	}
	return 0, io.EOF
}

func (r *readAhead) Close() error {
	r.cancel()
	r.done()
	return nil
}

// readUpTo fills buffer and returns the part that it filled. Unlike io.ReadFull, it returns
// io.EOF for an early end, so that the caller can tell it from a broken connection.
func readUpTo(r io.Reader, buffer []byte) (filled []byte, err error) {
	n := 0
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	if n == len(buffer) {
		err = nil
	}
	return buffer[:n], err
}
