package process

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// guardScript remembers the last line that it read, a list of process groups, and kills them when its input ends.
// Each group leads a session. `timeout` and shells with job control make more groups in that session.
// An entry pipeN means the session of any process that writes to that pipe.
const guardScript = `while read -r line; do groups=$line; done
for group in $groups; do
	case $group in pipe*)
		read -r self _ </proc/self/stat && [ "$self" = $$ ] || continue
		writer=$(ls -l /proc/[0-9]*/fd/[12] | sed -n "s|.* \(/proc/[0-9]*\)/fd/. -> pipe:\[${group#pipe}]\$|\1|p" | head -n 1)
		read -r fields <"$writer/stat" || continue
		set -- ${fields##*) }
		group=$4
	esac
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

	mu      sync.Mutex
	entries []string
}

// NewGuard starts a Guard, which any number of Commands may share.
func NewGuard() (*Guard, error) {
	shell := exec.Command("/bin/sh", "-c", guardScript, "roiergasias-guard")
	shell.Dir, shell.Env, shell.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	pipe, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	starting.Lock()
	defer starting.Unlock()
	shell.ExtraFiles = extraFiles()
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

// expect registers a program by its output pipe before it starts, since it may start children before we know its id.
// Only a child that closes that pipe at once escapes. Call the returned function with the id, or 0 if the start failed.
func (g *Guard) expect(output *os.File) (started func(group int)) {
	pipe := "pipe"
	if info, err := output.Stat(); err == nil {
		pipe += strconv.FormatUint(info.Sys().(*syscall.Stat_t).Ino, 10)
	}
	g.replace("", pipe)
	return func(group int) {
		if group == 0 {
			g.replace(pipe, "")
		} else {
			g.replace(pipe, strconv.Itoa(group))
		}
	}
}

func (g *Guard) release(group int) { g.replace(strconv.Itoa(group), "") }

func (g *Guard) replace(old, entry string) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.entries = slices.DeleteFunc(append(g.entries, entry), func(e string) bool { return e == old || e == "" })
	_, _ = io.WriteString(g.pipe, strings.Join(g.entries, " ")+"\n") // If somebody killed the guard, steps still run.
}
