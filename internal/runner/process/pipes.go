package process

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// maxPipeSize is the most that a pipe can hold.
const maxPipeSize = 1 << 20

// pipes carries a program's output to its destinations.
type pipes struct {
	readers, writers []*os.File
	destinations     []io.Writer
	// drained is closed once every pipe has been read to its end.
	drained chan struct{}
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
		go func() {
			pump(p.destinations[i], r)
			if open.Add(-1) == 0 {
				close(p.drained)
			}
		}()
	}
}

// close delivers what was written so far, and does not wait for a writer that could not be ended.
func (p *pipes) close() {
	for _, r := range p.readers {
		_ = r.SetReadDeadline(time.Now()) // Pipes support deadlines.
	}
	<-p.drained
	closeAll(p.readers)
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// pump goes on reading when dst fails: a closed terminal must not block a script.
func pump(dst io.Writer, src *os.File) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for {
		n, err := src.Read(buffer[:])
		if n > 0 {
			_, _ = dst.Write(buffer[:n])
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			pumpRest(dst, src, buffer[:])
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
