// Package git asks the user's git about their checkout, and keeps a step's git away from it.
package git

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// repositoryVariables tie git to one repository, wherever it runs. Git sets them for hooks and aliases.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG",
}

// withoutRepository returns environ without the variables that tie git to one repository.
func withoutRepository(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
}

// IsTop reports whether dir is the top of a checkout: a clone, a worktree or a submodule.
func IsTop(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// run runs git in dir and returns what it printed. Exit code 1, by which git says that it found nothing, is no error.
func run(dir, input string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "core.fsmonitor="}, args...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = dir, withoutRepository(os.Environ()), strings.NewReader(input), &stderr
	out, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, exited && exit.ExitCode() == 1 && stderr.Len() == 0:
		return string(out), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not installed")
	case stderr.Len() > 0:
		line, _, _ := strings.Cut(stderr.String(), "\n")
		return "", fmt.Errorf("git says: %s", strings.TrimPrefix(line, "fatal: "))
	}
	return "", fmt.Errorf("running git: %w", err)
}

func fields(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// Tracked returns the files and submodules under dir that git tracks, as sorted paths relative to dir.
func Tracked(dir string) ([]string, error) {
	out, err := run(dir, "", "ls-files", "-z", "--cached")
	paths := fields(out)
	slices.Sort(paths)
	return paths, err
}

// Rule is a line of one of git's ignore files.
type Rule struct{ File, Pattern string }

// Ignored returns the rule by which git would ignore each of the paths, if it did not track it.
// The paths are relative to dir. Those that git would not ignore are left out.
func Ignored(dir string, paths []string) (map[string]Rule, error) {
	var input strings.Builder
	for _, path := range paths {
		input.WriteString("./" + path + "\x00") // Git reads a leading colon as an option.
	}
	out, err := run(dir, input.String(), "check-ignore", "-z", "--stdin", "--verbose", "--no-index")
	rules := map[string]Rule{}
	for record := range slices.Chunk(fields(out), 4) { // file, line number, pattern, path
		if len(record) == 4 && !strings.HasPrefix(record[2], "!") {
			rules[strings.TrimPrefix(record[3], "./")] = Rule{File: record[0], Pattern: record[2]}
		}
	}
	return rules, err
}
