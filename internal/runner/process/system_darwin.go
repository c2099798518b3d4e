package process

import "syscall"

func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true}
}

func (f *family) groups() []int { return f.ownGroup() }

// ReapOrphans does nothing here: only a container has no init.
func ReapOrphans() {}

// OOMKills is always 0 here, where there are no cgroups.
func OOMKills() int { return 0 }
