package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// watchSignals cancels ctx at the first Ctrl-C, SIGTERM or hang-up, and closes kill at the second.
// A third ends the process at once.
func watchSignals(parent context.Context) (ctx context.Context, kill <-chan struct{}, release func()) {
	ctx, cancel := context.WithCancel(parent)
	second, released := make(chan struct{}), make(chan struct{})
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Asking for it would undo nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer signal.Stop(signals)
		for _, react := range []func(){cancel, func() { close(second) }} {
			select {
			case <-signals:
				react()
			case <-released:
				return
			}
		}
	}()
	return ctx, second, func() {
		close(released)
		cancel()
	}
}
