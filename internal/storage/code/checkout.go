package code

import (
	"slices"
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/git"
)

// checkout knows what git tracks under a directory. It asks git once, and only when needed.
// A nil checkout tracks nothing.
type checkout struct {
	dir     string
	loaded  bool
	tracked []string
	err     error
}

// from returns the tracked paths that sort at or after an absolute path, and that path relative to c.dir.
func (c *checkout) from(path string) (tracked []string, relative string) {
	if c == nil {
		return nil, ""
	}
	if !c.loaded {
		c.loaded = true
		c.tracked, c.err = git.Tracked(c.dir)
	}
	relative = strings.TrimPrefix(path, withSlash(c.dir))
	i, _ := slices.BinarySearch(c.tracked, relative)
	return c.tracked[i:], relative
}

func (c *checkout) tracks(path string) bool {
	tracked, relative := c.from(path)
	return len(tracked) > 0 && tracked[0] == relative
}

// entries returns the names in dir that are tracked or hold tracked files.
func (c *checkout) entries(dir string) (names []string) {
	tracked, prefix := c.from(withSlash(dir))
	for _, path := range tracked {
		rest, inside := strings.CutPrefix(path, prefix)
		if !inside {
			break
		}
		name, _, _ := strings.Cut(rest, "/")
		names = append(names, name)
	}
	return names
}

func withSlash(dir string) string { return strings.TrimSuffix(dir, "/") + "/" }
