package uitest

import (
	"bufio"
	"bytes"
	"embed"
	"image"
	"image/png"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

//go:embed project
var project embed.FS

// plotWidth is that of the image that the walk's sweep leaves.
const plotWidth = 48

// Place says how to run workflows in one place, through the command line.
type Place struct {
	// Program is roiergasias, and Env its environment.
	Program string
	Env     []string
	// Namespace is empty for the laptop.
	Namespace string
	// Store is a URL, which the laptop ignores.
	Store string
}

// session is a copy of the project, and the page that shows its runs.
type session struct {
	Place
	dir, url string
}

func newSession(t *testing.T, place Place) *session {
	s := &session{Place: place, dir: t.TempDir()}
	files, err := fs.ReadDir(project, "project")
	check(t, err)
	for _, file := range files {
		text, err := project.ReadFile("project/" + file.Name())
		check(t, err)
		s.write(t, file.Name(), strings.ReplaceAll(string(text), "STORE", place.Store))
	}
	var plot bytes.Buffer
	check(t, png.Encode(&plot, image.NewGray(image.Rect(0, 0, plotWidth, 32))))
	s.write(t, "plot.png", plot.String())

	serve := s.command("ui")
	out, err := serve.StdoutPipe()
	check(t, err)
	background(t, serve)
	line, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	s.url = strings.TrimSpace(line)
	return s
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (s *session) write(t *testing.T, name, text string) {
	check(t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
}

func (s *session) command(args ...string) *exec.Cmd {
	if s.Namespace != "" {
		args = append(args, "-n", s.Namespace)
	}
	cmd := exec.Command(s.Program, args...)
	cmd.Dir, cmd.Env = s.dir, s.Env
	return cmd
}

// background runs a command until the test ends, and then presses Ctrl-C.
func background(t *testing.T, cmd *exec.Cmd) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	check(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if err := cmd.Wait(); t.Failed() {
			t.Logf("%s: %v\n%s", cmd, err, &stderr)
		}
	})
}

// start starts a run and does not wait for it.
func (s *session) start(t *testing.T, name string, args ...string) {
	verb := "run"
	if s.Namespace != "" {
		verb = "submit"
	}
	background(t, s.command(slices.Concat([]string{verb, "--name", name}, args)...))
}

func (s *session) key(name string) string {
	if s.Namespace == "" {
		return "local/" + name
	}
	return "cluster/" + s.Namespace + "/" + name
}

func (s *session) page(name, query string) string {
	return s.url + "#/runs/" + s.key(name) + "?" + query
}
