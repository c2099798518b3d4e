package process

import (
	"io"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// guardScript keeps the last line that it read, a list of process groups, and kills them when its input ends.
// Each leads a session, in which `timeout` and shells with job control make further groups.
const guardScript = `while read -r line; do groups=$line; done
for group in $groups; do
	kill -s KILL -- "-$group"
	for stat in /proc/[0-9]*/stat; do
		read -r fields <"$stat" || continue
		set -- ${fields##*) }
		[ "$4" = "$group" ] && kill -s KILL -- "-$3"
	done
done`

// Guard kills the running programs if this process dies, even of SIGKILL. It is a shell that waits for
// the end of a pipe, which the kernel closes for us. A nil Guard does nothing.
type Guard struct {
	shell *exec.Cmd
	pipe  io.WriteCloser

	mu     sync.Mutex
	groups []int
}

// NewGuard starts a Guard, which any number of Commands may share.
func NewGuard() (*Guard, error) {
	shell := exec.Command("/bin/sh", "-c", guardScript, "roiergasias-guard")
	shell.Dir, shell.Env, shell.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return &Guard{shell: shell, pipe: pipe}, nil
}

// Close ends the Guard, and any program that still runs under it.
func (g *Guard) Close() {
	if g != nil {
		g.pipe.Close()
		_ = g.shell.Wait() // Its status is that of its last kill.
	}
}

func (g *Guard) watch(group int) {
	g.update(func() { g.groups = append(g.groups, group) })
}

func (g *Guard) release(group int) {
	g.update(func() { g.groups = slices.DeleteFunc(g.groups, func(n int) bool { return n == group }) })
}

func (g *Guard) update(change func()) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	var line []byte
	for _, group := range g.groups {
		line = append(strconv.AppendInt(line, int64(group), 10), ' ')
	}
	_, _ = g.pipe.Write(append(line, '\n')) // If somebody killed the guard, steps still run.
}
