package runs

import (
	"os"
	"path/filepath"
)

// ShortPath makes a path relative if it is under the current directory.
func ShortPath(path string) string {
	if cwd, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(cwd, path); err == nil && filepath.IsLocal(relative) {
			return relative
		}
	}
	return path
}
