package process

import (
	"os"
	"path/filepath"
	"strings"
)

// LookPath finds a program as a shell would that had the given PATH and ran in dir. A name with a slash
// is a path, and is returned as it is.
func LookPath(name, path, dir string) (string, bool) {
	if strings.Contains(name, "/") {
		return name, true
	}
	for _, entry := range filepath.SplitList(path) {
		if !filepath.IsAbs(entry) {
			entry = filepath.Join(dir, entry)
		}
		candidate, err := filepath.Abs(filepath.Join(entry, name))
		if err != nil {
			continue
		}
		if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return candidate, true
		}
	}
	return "", false
}
