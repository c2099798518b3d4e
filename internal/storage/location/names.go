package location

import (
	"path"
	"slices"
	"strings"
)

// IsDirectory reports whether a key or a path is written as that of a directory.
func IsDirectory(name string) bool {
	return slices.Contains([]string{"", ".", ".."}, name[strings.LastIndexByte(name, '/')+1:])
}

// AsPrefix returns what precedes the keys of the objects under key.
func AsPrefix(key string) string {
	if key == "" || strings.HasSuffix(key, "/") {
		return key
	}
	return key + "/"
}

// PlaceFile returns where a single file goes. It keeps its name if the target is written as a directory.
func PlaceFile(source, target string) string {
	if IsDirectory(target) {
		return AsPrefix(target) + path.Base(source)
	}
	return target
}

// Canonical spells a URL so that two which name one place can be compared as text.
// A URL that is written as a prefix ends in a slash. The URL need not be valid.
func Canonical(url string) string {
	scheme, rest, found := strings.Cut(url, "://")
	switch {
	case !found:
		return url
	case scheme == File && IsDirectory(rest):
		rest = AsPrefix(path.Clean(rest))
	case scheme == File:
		rest = path.Clean(rest)
	case !strings.Contains(rest, "/"):
		rest += "/"
	}
	return scheme + "://" + rest
}
