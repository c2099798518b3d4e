package process

import (
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A child inherits the files that other steps are writing, and Linux refuses to run a file that is open for writing.
// So programs start one at a time, and each closes those files before its exec. Close-on-exec is too late:
// it closes them some time after the parent has continued.
var starting sync.Mutex

// The reaper of orphans must skip the programs that Run waits for. It holds the lock starting while it
// looks, so it never sees a program that is not yet in leaders.
var leaders sync.Map

// Descriptors from maxClosed on are left to close-on-exec, since each costs a system call.
const maxClosed = 512

// extraFiles gives a child's descriptors from 3 on. Those that we inherited are passed on, as a shell
// would, and the rest are nil, which closes them.
var extraFiles = sync.OnceValue(func() []*os.File {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return nil
	}
	syscall.ForkLock.Lock() // No descriptor of ours is then between its creation and its flag.
	defer syscall.ForkLock.Unlock()
	var files []*os.File
	// The child needs room above the list to move descriptors out of the way.
	for fd := uintptr(3); fd < uintptr(min(maxClosed, limit.Cur/2)); fd++ {
		var inherited *os.File
		if flags, err := unix.FcntlInt(fd, unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			inherited = os.NewFile(fd, "inherited")
		}
		files = append(files, inherited)
	}
	return files
})

func (c *Command) start(f *family) (*os.Process, error) {
	out := f.out
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	starting.Lock()
	defer starting.Unlock()
	leader, err := os.StartProcess(c.Path, c.Args, &os.ProcAttr{
		Dir: c.Dir, Env: c.Env, Sys: attributes(),
		Files: append([]*os.File{null, out.writers[0], out.writers[len(out.writers)-1]}, extraFiles()...),
	})
	if err == nil {
		f.leader = leader.Pid
		leaders.Store(leader.Pid, true)
		families.Store(f, true)
	}
	return leader, err
}
