package process

import (
	"sync"
	"syscall"
)

// families holds, as its keys, every family that may still have a process.
var families sync.Map

// Pause stops every running program and all that it started. No program starts until resume is called.
func Pause() (resume func()) {
	starting.Lock()
	stopped := map[int]bool{}
	// A process may start another group before the signal reaches it.
	for more := true; more; {
		more = false
		for f := range families.Range {
			for _, group := range f.(*family).groups() {
				if !stopped[group] {
					// The system drops SIGTSTP for a group that has no terminal.
					_ = syscall.Kill(-group, syscall.SIGSTOP) // It may have ended meanwhile.
					stopped[group], more = true, true
				}
			}
		}
	}
	return func() {
		defer starting.Unlock()
		for group := range stopped {
			_ = syscall.Kill(-group, syscall.SIGCONT)
		}
	}
}
