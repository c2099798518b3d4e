package process

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// maxPipeSize is the most that a pipe can hold.
	maxPipeSize = 1 << 20
	// maxAhead has room for the pipes on both sides of a `tee`.
	maxAhead = 2 * maxPipeSize
)

// pipes carries a program's output to its destinations.
type pipes struct {
	readers, writers []*os.File
	destinations     []io.Writer
	sources          []*source
	pumps            sync.WaitGroup
	// drained is closed once every pipe has been read to its end, though its destination may lag.
	drained chan struct{}
}

// source is the reading end of a pipe, and what has been read from it ahead of its destination.
type source struct {
	file  *os.File
	atEnd func()

	mu    sync.Mutex
	ahead bytes.Buffer
}

func (s *source) Read(b []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ahead.Len() > 0 {
		return s.ahead.Read(b)
	}
	return s.file.Read(b)
}

func (s *source) readAhead() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := io.CopyN(&s.ahead, s.file, maxAhead); errors.Is(err, io.EOF) {
		s.atEnd()
	}
}

func openPipes(stdout, stderr io.Writer) (*pipes, error) {
	p := &pipes{destinations: []io.Writer{stdout}, drained: make(chan struct{})}
	if stderr != nil {
		p.destinations = append(p.destinations, stderr)
	}
	for range p.destinations {
		r, w, err := os.Pipe()
		if err != nil {
			closeAll(p.readers)
			closeAll(p.writers)
			return nil, err
		}
		p.readers, p.writers = append(p.readers, r), append(p.writers, w)
	}
	return p, nil
}

// begin starts to copy, once the program has its own ends of the pipes.
func (p *pipes) begin() {
	closeAll(p.writers)
	var open atomic.Int32
	open.Store(int32(len(p.readers)))
	for i, r := range p.readers {
		src := &source{file: r, atEnd: sync.OnceFunc(func() {
			if open.Add(-1) == 0 {
				close(p.drained)
			}
		})}
		p.sources = append(p.sources, src)
		p.pumps.Go(func() {
			pump(p.destinations[i], src)
			src.atEnd()
		})
	}
}

// readAhead starts to empty the pipes into memory, so that a slow destination does not hold up their writers.
func (p *pipes) readAhead() {
	for _, src := range p.sources {
		go src.readAhead()
	}
}

// drainsIn reports whether the pipes end in time.
func (p *pipes) drainsIn(limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-p.drained:
		return true
	case <-timer.C:
		return false
	}
}

// close delivers what was written so far, and does not wait for a writer that could not be ended.
func (p *pipes) close() {
	for _, r := range p.readers {
		_ = r.SetReadDeadline(time.Now()) // Pipes support deadlines.
	}
	p.pumps.Wait()
	closeAll(p.readers)
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// pump keeps reading when dst fails: a closed terminal must not block a script.
func pump(dst io.Writer, src *source) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for {
		n, err := src.Read(buffer[:])
		if n > 0 {
			_, _ = dst.Write(buffer[:n])
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			pumpRest(dst, src.file, buffer[:])
		}
		if err != nil {
			return
		}
	}
}

// pumpRest copies what the pipe holds now, however slowly dst takes it.
func pumpRest(dst io.Writer, src *os.File, buffer []byte) {
	raw, err := src.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for left := maxPipeSize; left > 0; {
			n, _ := syscall.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			_, _ = dst.Write(buffer[:n])
			left -= n
		}
	})
}

func closeAll(files []*os.File) {
	for _, f := range files {
		f.Close()
	}
}
