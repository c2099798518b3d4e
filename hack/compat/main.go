// Command compat fails if the CRDs, the Go API or the flags no longer allow all that was released.
// Otherwise it adds what is new to the record of that, in hack/compat/released. It runs from the
// repository's root, after the generators, since it reads the CRDs and docs/cli.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const releasedDir = "hack/compat/released"

var surfaces = []struct {
	file string
	read func(fs.FS) (surface, error)
}{{"crds.txt", readCRDs}, {"go.txt", readGoAPI}, {"flags.txt", readFlags}}

func main() {
	accept := flag.Bool("accept", false, "record the changes though they look incompatible")
	flag.Parse()
	if err := check(".", *accept); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func check(root string, accept bool) error {
	var broken []string
	records := map[string]string{}
	for _, s := range surfaces {
		path := filepath.Join(root, releasedDir, s.file)
		released, readErr := os.ReadFile(path)
		now, err := s.read(os.DirFS(root))
		if err := errors.Join(readErr, err); err != nil {
			return err
		}
		broken = append(broken, parseSurface(string(released)).brokenBy(now)...)
		records[path] = now.String()
	}
	if len(broken) > 0 && !accept {
		return fmt.Errorf("these changes break what was released:\n  %s\nIf one is harmless, such as a rule that only a new field can fail, run: go run ./hack/compat -accept",
			strings.Join(broken, "\n  "))
	}
	for path, text := range records {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
