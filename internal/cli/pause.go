package cli

import (
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/runner/process"
)

// liveViews holds, as its keys, the live lines that must leave the screen before the shell writes to it.
var liveViews sync.Map

// pauseOnCtrlZ makes Ctrl-Z pause the steps too, which the terminal cannot reach. live may be nil.
func pauseOnCtrlZ(live *terminal.Live) (release func()) {
	watchCtrlZ()
	if live != nil {
		liveViews.Store(live, true)
	}
	return func() { liveViews.Delete(live) }
}

// watchCtrlZ lasts as long as the process, since Go cannot give SIGTSTP its default effect back.
var watchCtrlZ = sync.OnceFunc(func() {
	if session, err := unix.Getsid(0); err == nil && session == syscall.Getpgrp() {
		return // No shell could continue us, as under docker run, and so the system ignores Ctrl-Z.
	}
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGTSTP)
	go func() {
		for range stops {
			pauseUntilContinued()
			if len(stops) > 0 {
				<-stops // It came before the pause.
			}
		}
	}()
})

func pauseUntilContinued() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	defer process.Pause()()
	for live := range liveViews.Range {
		defer live.(*terminal.Live).Pause()()
	}
	if len(continued) == 0 && syscall.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-continued
	}
}
