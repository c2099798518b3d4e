//go:build bench

package bench

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// program returns the path of a program that `make bench` has put into bin/, or into $ROI_BIN.
func program(b *testing.B, name string) string {
	path, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("ROI_BIN"), "../../bin"), name))
	testkit.Must(b, err)
	_, err = os.Stat(path)
	testkit.Must(b, err)
	return path
}

// timeProcess runs a program, and returns its times and its peak resident memory.
func timeProcess(b *testing.B, cmd *exec.Cmd) figures {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	syscall.Sync() // It should not pay for what was written before it.
	start := time.Now()
	testkit.Must(b, cmd.Start())
	peak := make(chan float64, 1)
	go func() { peak <- followPeak(cmd.Process.Pid) }()
	if err := cmd.Wait(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &output)
	}
	took, cpu := time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	return figures{"s": took.Seconds(), "s of CPU": cpu.Seconds(), "MiB": <-peak}
}

// peakMiB fails for a process that has exited. The peak that wait reports would start at this process's own.
func peakMiB(pid int) (float64, error) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kiB float64
	_, err := fmt.Sscan(rest, &kiB)
	return kiB / 1024, err
}

// followPeak returns a process's last peak, once it has exited.
func followPeak(pid int) (last float64) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		peak, err := peakMiB(pid)
		if err != nil {
			return last
		}
		last = peak
	}
}
