package code_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/roiergasias/roiergasias/internal/storage/code"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// write makes files under dir. A text that starts with "-> " makes a symlink.
func write(t testkit.T, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		testkit.Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			testkit.Must(t, os.Symlink(target, name))
		} else {
			testkit.Must(t, os.WriteFile(name, []byte(text), 0o644))
		}
	}
	return dir
}

func git(t testkit.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "core.ignoreCase=false"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	testkit.Must(t, err)
	return string(out)
}

func wantSelected(t testkit.T, dir string, want ...string) {
	t.Helper()
	got, err := code.Select(dir)
	testkit.Must(t, err)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%v", "(-want +got):\n"+diff)
	}
}

func wantWhatGitSees(t testkit.T, dir string) {
	t.Helper()
	listed := strings.FieldsFunc(git(t, dir, "ls-files", "-z", "--others", "--exclude-standard"), func(r rune) bool { return r == 0 })
	wantSelected(t, dir, slices.Sorted(slices.Values(listed))...)
}

func awkwardRepository(t *testing.T) string {
	t.Helper()
	files := map[string]string{"p/link": "-> b"}
	for _, dir := range []string{"", "p/", "p/b/", "p/b/b/", "p/q/b/"} {
		for _, name := range []string{"a", "ab", "a.c", "a ", " a", "#a", "!a", "é", "*", "[a]", "{a,c}", "1", "-", "]", `a\`, "Z"} {
			files[dir+name] = ""
		}
	}
	dir := write(t, t.TempDir(), files)
	git(t, dir, "init", "--quiet", "--template=")
	return dir
}

func TestGitignoreMeansWhatItMeansToGit(t *testing.T) {
	dir := awkwardRepository(t)
	for _, text := range []string{
		"a", "/a", "b/", "b/a", "/b/", "link/", "link", "*.c", "a*", "?", "??", "**", "**/a", "b/**", "b/**/", "b/*", "**/b/a",
		"q/**/a", "b/**/a", "a**", "**b", "***/a", "b//a", "./a", "/", "!", "#a", `\#a`, "!a", `\!a`, "a  ", `a\ `, `a\  `,
		`a\\ `, " a", "a\t", `a\`, `a\\`, `\*`, "[a]", `\[a]`, "[a", "[]]", "[!a]", "[^a-z]", "[z-a]", "[a-]", "[-1]", "[+-1]",
		"b[!x]a", "b[/]a", "[[:digit:][:upper:]]", "[[:bogus:]a]", "[[:a]", `[\]]`, "{a,c}", "é", "[é]",
		"*\n!*/\n!*.c", "b/\n!b/a", "b/*\n!b/a", "b/**\n!b/a", "a*\n!ab\nb/ab", "\uFEFFa\r\nab\r\n", "a \r\n1\r", "a\r\r\n",
	} {
		t.Run(text, func(t *testing.T) {
			write(t, dir, map[string]string{"p/.gitignore": text})
			wantWhatGitSees(t, dir)
		})
	}
}

func TestNestedAndParentFilesCombineAsInGit(t *testing.T) {
	dir := awkwardRepository(t)
	name := rapid.SampledFrom([]string{"a", "b", "q", "*", "**", "a*", "*b", "?", "[a-b]", "[!a]", "*.c"})
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(name, 1, 3).Draw(t, "names"), "/") + rapid.SampledFrom([]string{"", "", "/"}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, file := range []string{".gitignore", "p/.gitignore", "p/b/.gitignore"} {
			// The last line keeps p in the repository.
			write(t, dir, map[string]string{file: strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, file), "\n") + "\n!/p\n"})
		}
		wantWhatGitSees(t, filepath.Join(dir, "p"))
	})
}

func TestSomeThingsAreNeverCode(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		".roiignore": "!.env\n!venv\n", "train.py": "", "lib/env.py": "",
		".env": "", "lib/.env": "", "lib/.git": "", ".roiergasias/runs/x": "",
		"venv/pyvenv.cfg": "", "venv/bin/python": "-> /usr/bin/python3", "lib/conda/conda-meta/history": "",
		".venv": "-> " + write(t, t.TempDir(), map[string]string{"pyvenv.cfg": ""}),
	})
	testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	wantSelected(t, dir, ".roiignore", "lib/env.py", "train.py")
}

func TestRoiignoreOverrulesGitignore(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		".roiignore": ".*\n!small.csv\nnotes/\n", "d/.gitignore": "*.csv\n", "d/small.csv": "", "d/big.csv": "", "notes/a": "",
	})
	wantSelected(t, dir, "d/small.csv")
}

func TestParentsCountOnlyInsideTheirRepository(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{
		".gitignore": "*.py\n", "plain/a.py": "",
		"repo/.git/HEAD": "", "repo/.gitignore": "*.log\n/scratch\n", "repo/flow/a.py": "", "repo/flow/a.log": "",
		"repo/flow/module/.git": "", "repo/flow/module/b.log": "", "repo/scratch/a.py": "",
	})
	wantSelected(t, filepath.Join(dir, "plain"), "a.py")
	wantSelected(t, filepath.Join(dir, "repo/flow"), "a.py", "module/b.log")
	wantSelected(t, filepath.Join(dir, "repo/scratch"), "a.py")
}

func TestSymlinksMustStayInside(t *testing.T) {
	wantSelected(t, write(t, t.TempDir(), map[string]string{"a": "", "d/up": "-> ../a", "later": "-> model.pkl"}), "a", "d/up", "later")
	for _, target := range []string{"/data", "../data", "here/.."} {
		_, err := code.Select(write(t, t.TempDir(), map[string]string{"here": "-> .", "data": "-> " + target}))
		if err == nil || !strings.Contains(err.Error(), `symlink "data"`) || !strings.Contains(err.Error(), ".roiignore") {
			t.Errorf("a link to %s: %v", target, err)
		}
	}
}

func TestBytecodeIsNeverCode(t *testing.T) {
	wantSelected(t, write(t, t.TempDir(), map[string]string{".roiignore": "!__pycache__\n", "lib/a.py": "", "lib/__pycache__/a.pyc": ""}),
		".roiignore", "lib/a.py")
}

func TestRoiignoreReachesIntoIgnoredDirectories(t *testing.T) {
	for text, want := range map[string][]string{
		"!data/train.csv":                      {"data/train.csv"},
		"!/data/raw/":                          {"data/raw/a.csv"},
		"!data/*.csv":                          {"data/test.csv", "data/train.csv"},
		"!data/**/a.*":                         {"data/raw/a.csv", "data/raw/a.log"},
		"!*/raw/a.csv\n!*.csv":                 {"data/raw/a.csv"},
		"!data/*.csv\ntest.*":                  {"data/train.csv"},
		"data\n!data/train.csv":                {"data/train.csv"},
		"!data/train.csv\ndata":                nil,
		"!*.csv\n!**/a.csv":                    nil,
		"!data/../data/test.csv\n!data/absent": nil,
	} {
		t.Run(text, func(t *testing.T) {
			wantSelected(t, write(t, t.TempDir(), map[string]string{
				".gitignore": "data/\n*.log\n", ".roiignore": ".*\n" + text,
				"data/train.csv": "", "data/test.csv": "", "data/raw/a.csv": "", "data/raw/a.log": "",
			}), want...)
		})
	}
}

func TestRoiignoreIsReadAsEditorsSaveIt(t *testing.T) {
	for _, text := range []string{".*\ra\r", "\uFEFF.*\r\na\r\n", "\xff\xfe.\x00*\x00\r\x00\n\x00a\x00", "\xfe\xff\x00.\x00*\x00\n\x00a"} {
		wantSelected(t, write(t, t.TempDir(), map[string]string{".roiignore": text, "a": "", "b": ""}), "b")
	}
}

func TestARoiignoreThatCannotBeDecodedIsRefused(t *testing.T) {
	_, err := code.Select(write(t, t.TempDir(), map[string]string{".roiignore": "a\x00\n\x00", "a": ""}))
	if err == nil || !strings.HasSuffix(err.Error(), "save the file as UTF-8") {
		t.Errorf("got %v", err)
	}
}

func commit(t testkit.T, dir string, paths ...string) {
	t.Helper()
	git(t, dir, append([]string{"add", "--force", "--"}, paths...)...)
	git(t, dir, "-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "--quiet", "--message=one")
}

func repository(t *testing.T, files map[string]string, tracked ...string) string {
	t.Helper()
	dir := write(t, t.TempDir(), files)
	git(t, dir, "init", "--quiet", "--template=")
	commit(t, dir, tracked...)
	return dir
}

func TestTrackedFilesAreCodeWhateverGitignoreSays(t *testing.T) {
	dir := repository(t, map[string]string{
		".gitignore": "*.json\ndata/\nvendor/\nmount\n", "flow/.roiignore": "secret.json\n", "flow/mount": "-> /mnt", "flow/.env": "",
		"flow/labels.json": "", "flow/secret.json": "", "flow/data/é/small.csv": "", "flow/data/gone.csv": "",
	}, ".")
	tracked := []string{".roiignore", "data/é/small.csv", "labels.json"}
	worktree := filepath.Join(t.TempDir(), "worktree")
	testkit.Must(t, os.Remove(filepath.Join(dir, "flow/data/gone.csv")))
	write(t, dir, map[string]string{"flow/other.json": "", "flow/data/é/big.csv": ""})
	t.Setenv("GIT_DIR", filepath.Join(t.TempDir(), "of-a-hook"))
	wantSelected(t, filepath.Join(dir, "flow"), tracked...)
	if got, found := code.Hidden(filepath.Join(dir, "flow"), "l*.json"); found {
		t.Errorf("a tracked file counts as hidden: %+v", got)
	}

	git(t, dir, "worktree", "add", "--quiet", worktree)
	for _, name := range []string{"flow/vendor/submodule", "flow/vendor/clone"} {
		nested := write(t, filepath.Join(worktree, name), map[string]string{".gitignore": ".*\n*.txt\n", "a.txt": "", "b.txt": "", "c.json": ""})
		git(t, nested, "init", "--quiet", "--template=")
		commit(t, nested, "a.txt")
	}
	commit(t, worktree, "flow/vendor/submodule")
	wantSelected(t, filepath.Join(worktree, "flow"),
		".roiignore", "data/gone.csv", "data/é/small.csv", "labels.json", "vendor/submodule/a.txt", "vendor/submodule/c.json")
}
