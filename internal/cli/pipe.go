package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// cancelOnClosedPipe returns an app whose context ends when the reader of its stdout, such as head, exits.
// SIGPIPE would otherwise kill the process in the middle of a run.
func (a *app) cancelOnClosedPipe(ctx context.Context) (_ context.Context, _ *app, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	// The signal itself is ignored, since a broken network connection raises it too.
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, syscall.SIGPIPE)
	guarded := *a
	if out := statOf(a.Out); out != nil && out.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 {
		guarded.Out = &pipeWriter{a.Out, cancel}
		if os.SameFile(out, statOf(a.Err)) {
			guarded.Err = guarded.Out // One writer keeps the order of the steps' two streams.
		}
	}
	return ctx, &guarded, func() {
		signal.Stop(ignored)
		cancel()
	}
}

func statOf(w io.Writer) (info os.FileInfo) {
	if file, ok := w.(*os.File); ok {
		info, _ = file.Stat() // On an error it is treated as an ordinary file.
	}
	return info
}

type pipeWriter struct {
	pipe   io.Writer
	broken func()
}

func (w *pipeWriter) Write(text []byte) (int, error) {
	n, err := w.pipe.Write(text)
	if errors.Is(err, syscall.EPIPE) {
		w.broken()
	}
	return n, err
}
