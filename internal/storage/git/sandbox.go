package git

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Sandbox is the template of a throw-away repository that steps see in place of the user's checkout. It has its own
// HEAD, refs, index and config, and only reads the checkout's objects. So a git that finds it knows the
// commit, branches and tags, and cannot change the checkout. A nil Sandbox places nothing.
type Sandbox struct {
	dir string
}

// The files of a sandbox. Git replaces each by renaming, so copies can be hard links. Only the first two must exist.
var sandboxFiles = []string{"HEAD", "config", "packed-refs", "index", "shallow"}

const alternates = "objects/info/alternates"

// copiedConfig matches the settings that a sandbox takes from the checkout. None of them names a path in it, or a hook.
const copiedConfig = `^(user\.(name|email)|core\.(abbrev|autocrlf|eol|filemode|ignorecase|precomposeunicode|symlinks)|` +
	`remote\..+\.(url|fetch|promisor|partialclonefilter)|branch\..+\.(remote|merge)|extensions\.(objectformat|partialclone))$`

// NewSandbox makes a template in dir for the checkout that holds project, or returns nil if none does.
// worktree is the directory that git will act on, relative to where the sandbox is placed.
//
// If git cannot read the checkout, the sandbox is an empty repository.
func NewSandbox(dir, project, worktree string) (*Sandbox, error) {
	if !inCheckout(project) {
		return nil, nil
	}
	c, err := readCheckout(project)
	if err != nil {
		c = checkout{}
	}
	if err := os.MkdirAll(filepath.Join(dir, "refs"), 0o777); err != nil {
		return nil, err
	}
	files := map[string]string{
		"HEAD":        cmp.Or(c.head, "ref: refs/heads/main") + "\n",
		"config":      c.config + "[core]\nrepositoryformatversion = 1\nbare = false\nworktree = " + quote("../"+worktree) + "\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
		"packed-refs": c.refs, "shallow": c.shallow, alternates: c.objects,
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, alternates)), 0o777); err != nil {
		return nil, err
	}
	for name, text := range files {
		if text != "" {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				return nil, err
			}
		}
	}
	if c.tree != "" {
		// Without an index git still reads the commit, and treats every file as untracked.
		_, _ = run(dir, "", "--git-dir=.", "--work-tree=.", "-c", "core.splitIndex=false", "-c", "core.hooksPath="+os.DevNull, "read-tree", c.tree)
	}
	return &Sandbox{dir: dir}, nil
}

// Place makes parent/.git, which git finds when it searches upwards from the worktree.
func (s *Sandbox) Place(parent string) error {
	if s == nil {
		return nil
	}
	dir := filepath.Join(parent, ".git")
	if err := errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(dir, alternates)), 0o777), os.MkdirAll(filepath.Join(dir, "refs"), 0o777)); err != nil {
		return err
	}
	for _, name := range append(slices.Clip(sandboxFiles), alternates) {
		from, to := filepath.Join(s.dir, name), filepath.Join(dir, name)
		if err := os.Link(from, to); err == nil || errors.Is(err, os.ErrNotExist) {
			continue
		}
		text, err := os.ReadFile(from) // Some file systems have no hard links.
		if err == nil {
			err = os.WriteFile(to, text, 0o666)
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Confine returns environ changed so that git, started below ceiling, finds no repository at or above it.
// Git works as usual in other directories.
func Confine(environ []string, ceiling string) []string {
	const prefix = "GIT_CEILING_DIRECTORIES="
	environ = withoutRepository(environ)
	for _, variable := range environ {
		if others, ok := strings.CutPrefix(variable, prefix); ok && others != "" {
			ceiling += ":" + others
		}
	}
	return append(slices.DeleteFunc(environ, func(variable string) bool { return strings.HasPrefix(variable, prefix) }), prefix+ceiling)
}

func inCheckout(dir string) bool {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for ; !IsTop(dir); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}

// checkout is what a sandbox takes from the user's checkout, mostly as the text of its files.
type checkout struct {
	head, refs, config, shallow, objects string
	// tree is the project's directory in the commit. It is empty before the first commit.
	tree string
}

func readCheckout(project string) (c checkout, _ error) {
	var paths, branch, refs, config string
	var group errgroup.Group
	ask := func(answer *string, args ...string) {
		group.Go(func() (err error) {
			*answer, err = run(project, "", args...)
			return err
		})
	}
	ask(&paths, "rev-parse", "--git-path", "objects", "--git-path", "shallow", "--show-prefix")
	ask(&branch, "symbolic-ref", "--quiet", "HEAD")
	ask(&refs, "show-ref", "--head")
	ask(&config, "config", "--local", "--includes", "-z", "--get-regexp", copiedConfig)
	if err := group.Wait(); err != nil {
		return c, err
	}
	lines := strings.SplitN(paths, "\n", 3)
	if len(lines) < 3 {
		return c, fmt.Errorf("git rev-parse printed %q", paths)
	}
	shallow, _ := os.ReadFile(resolve(project, lines[1])) // Only a shallow clone has it.
	c = checkout{objects: resolve(project, lines[0]) + "\n", shallow: string(shallow), config: configText(config)}
	var packed strings.Builder
	for line := range strings.Lines(refs) {
		switch id, name, _ := strings.Cut(strings.TrimSpace(line), " "); name {
		case "HEAD":
			c.head, c.tree = id, id
		case "refs/stash":
		default:
			packed.WriteString(line)
		}
	}
	if c.refs = packed.String(); branch != "" {
		c.head = "ref: " + strings.TrimSpace(branch)
	}
	if prefix := strings.TrimSuffix(lines[2], "\n"); prefix != "" && c.tree != "" {
		return c, c.narrowTo(project, prefix)
	}
	return c, nil
}

// narrowTo makes the commit seem to hold only the project's directory, since the workspace does. The commit keeps its id.
func (c *checkout) narrowTo(project, prefix string) error {
	out, err := run(project, c.tree+"^{tree}\n"+c.tree+":"+prefix+"\n", "cat-file", "--batch-check=%(objectname)")
	whole, part, _ := strings.Cut(strings.TrimSpace(out), "\n")
	if err == nil && strings.HasSuffix(part, " missing") {
		part, err = run(project, "", "hash-object", "-t", "tree", "--stdin") // The empty tree.
	}
	c.tree = strings.TrimSpace(part)
	c.refs += c.tree + " refs/replace/" + whole + "\n"
	return err
}

// resolve makes a path that git printed in dir absolute.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, path)
}

// configText turns the output of git config -z into a config file.
func configText(settings string) string {
	var text strings.Builder
	for _, setting := range fields(settings) {
		key, value, hasValue := strings.Cut(setting, "\n")
		first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
		section := key[:first]
		if first < last {
			section += " " + quote(key[first+1:last])
		}
		if !hasValue {
			value = "true"
		}
		fmt.Fprintf(&text, "[%s]\n%s = %s\n", section, key[last+1:], quote(value))
	}
	return text.String()
}

var configEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func quote(text string) string { return `"` + configEscapes.Replace(text) + `"` }
