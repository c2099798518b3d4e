// Command runner runs one segment of a workflow in a pod. An init container copies it there with
// `runner install DIR`, and the steps' container runs `runner run WORKFILE`.
// A debug pod runs `runner host` and `runner debug` in its place. entrypoint.go has what an image's entrypoint needs.
// `runner notify` sends a notice, in a pod of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	// Many images have no CA certificates, and the store's endpoint needs them.
	_ "golang.org/x/crypto/x509roots/fallback"

	"github.com/roiergasias/roiergasias/internal/runner/process"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/atomicfile"
)

const exitUsage = 2

// uvInItsImage is where the image from the makers of uv has it.
const uvInItsImage = "/uv"

func main() {
	os.Exit(command(os.Args[1:], protocol.ScratchDir, protocol.ReportPath))
}

func command(args []string, scratch, reportPath string) int {
	p := pod{scratch: scratch, reportPath: reportPath, environ: os.Environ(), stdout: os.Stdout}
	if len(args) == 0 {
		args = p.enter()
	}
	switch {
	case len(args) == 2 && args[0] == "install":
		return installed("the runner", install(args[1]))
	case len(args) == 2 && args[0] == "install-uv":
		return installed("uv", copyProgram(uvInItsImage, filepath.Join(args[1], "uv")))
	case len(args) == 2 && args[0] == protocol.RunCommand:
		return p.serve(func(ctx context.Context) int { return p.run(ctx, args[1]) })
	case len(args) == 2 && args[0] == protocol.HoldCommand:
		return p.serve(func(ctx context.Context) int {
			return p.hold(ctx, args[1], filepath.Join(protocol.TurnDir, protocol.TurnFile))
		})
	case len(args) == 2 && args[0] == protocol.HitsCommand:
		return inPod(func(ctx context.Context) int { return p.hits(ctx, args[1]) })
	case len(args) > 1 && args[0] == protocol.LookCommand:
		return inPod(func(ctx context.Context) int { return p.look(ctx, args[1:]) })
	case slices.Equal(args, []string{protocol.HostCommand}):
		return p.serve(func(ctx context.Context) int { return p.host(ctx, os.Stdin) })
	case slices.Equal(args, []string{protocol.DebugCommand}):
		return inPod(func(ctx context.Context) int { return p.debug(ctx, os.Stdin, os.Stderr) })
	case slices.Equal(args, []string{protocol.NotifyCommand}):
		return inPod(p.notify)
	case slices.Equal(args, []string{protocol.StartedCommand}):
		return p.started()
	case slices.Equal(args, []string{protocol.StopCommand}):
		return p.stop()
	}
	fmt.Fprintln(os.Stderr, "usage: runner install DIR\n       runner install-uv DIR\n       runner run WORKFILE\n       runner hold WORKFILE\n       runner host\n       runner debug\n"+
		"       runner notify\n       runner started\n       runner stop\n       runner look URL...\n       runner hits FILE\nWithout arguments it needs the variable "+protocol.EntrypointEnv+", which an image's entrypoint must pass on.")
	return exitUsage
}

func inPod(do func(context.Context) int) int {
	// The handler stays to the end, so that a second signal cannot cut the saving short.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGHUP)
	defer stop()
	process.ReapOrphans()
	return do(ctx)
}

func installed(what string, err error) int {
	if err != nil {
		fmt.Fprintf(os.Stderr, "%sinstalling %s: %v\n", protocol.NotePrefix, what, err)
		return protocol.ExitFailed
	}
	return protocol.ExitSucceeded
}

// install copies this program into dir.
func install(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return copyProgram(self, filepath.Join(dir, filepath.Base(protocol.RunnerPath)))
}

// copyProgram makes a copy that any UID can run.
func copyProgram(source, target string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	return atomicfile.Write(atomicfile.Disk{}, target, 0o755, func(to *os.File) error {
		// The kernel does not copy between an image and a volume, and the files' own fallback has a small buffer.
		_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 1<<20))
		return errors.Join(err, to.Chmod(0o755)) // Whatever the umask.
	})
}
