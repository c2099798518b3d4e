package runner

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// provideHome gives scripts a HOME and a TMPDIR under scratch, but only where theirs cannot be written,
// as under a random UID or a read-only root.
func provideHome(env variables, scratch string) error {
	if home := env["HOME"]; !writable(home) {
		env["HOME"] = filepath.Join(scratch, "home")
		if err := mirror(home, env["HOME"]); err != nil {
			return err
		}
		// Python's getpass, which PyTorch calls, fails for a UID that has no name.
		uid := strconv.Itoa(os.Getuid())
		if _, err := user.LookupId(uid); err != nil && env["USER"] == "" {
			env["USER"] = uid
		}
	}
	if tmp := env["TMPDIR"]; writable(tmp) || tmp == "" && writable("/tmp") {
		return nil
	}
	env["TMPDIR"] = filepath.Join(scratch, "tmp")
	return os.MkdirAll(env["TMPDIR"], 0o700)
}

// mirror makes a writable directory with links to all that the read-only one holds, since an image
// may keep packages, models or credentials in its home.
func mirror(readOnly, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if !filepath.IsAbs(readOnly) || readOnly == "/" {
		return nil
	}
	entries, _ := os.ReadDir(readOnly) // It need not exist.
	for _, entry := range entries {
		link := os.Symlink
		if entry.IsDir() && (entry.Name() == ".cache" || entry.Name() == ".config") {
			link = mirror
		}
		if err := link(filepath.Join(readOnly, entry.Name()), filepath.Join(dir, entry.Name())); err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}

func writable(dir string) bool {
	const writeAndSearch = 0o3
	return dir != "" && syscall.Access(dir+"/.", writeAndSearch) == nil
}
