package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// One request to stop often arrives as several signals: timeout signals both its child and the process group,
// and wrappers such as sudo pass on a Ctrl-C that we got too. A signal that follows this soon is such a repeat.
const (
	interruptRepeat = 250 * time.Millisecond
	terminateRepeat = time.Second
)

// watchSignals cancels ctx at the first Ctrl-C, SIGTERM or hang-up, and closes kill at the second request
// to stop. A third ends the process at once.
func watchSignals(parent context.Context) (ctx context.Context, kill <-chan struct{}, release func()) {
	ctx, cancel := context.WithCancel(parent)
	second, released := make(chan struct{}), make(chan struct{})
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Asking for it would undo nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer signal.Stop(signals)
		var first time.Time
		for {
			select {
			case received := <-signals:
				if first.IsZero() {
					first = time.Now()
					cancel()
				} else if isSecondRequest(received, time.Since(first)) {
					close(second)
					time.Sleep(interruptRepeat) // Its own repeats must not count as the third.
					return
				}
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

// isSecondRequest reports whether a signal that came some time after the first is a new request to stop.
// A hang-up never is, since closing a terminal sends two: one from the shell and one from the system.
func isSecondRequest(received os.Signal, after time.Duration) bool {
	return received == os.Interrupt && after >= interruptRepeat || received == syscall.SIGTERM && after >= terminateRepeat
}
