// Package version tells which release of Roiergasias this is.
package version

import (
	_ "embed"
	"strings"
)

// Embedding a copy of the VERSION file, rather than setting linker flags, keeps `go install` right.
//
//go:generate cp ../../VERSION version.txt
//go:embed version.txt
var text string

// Version returns the release without a leading "v", such as "0.2.0".
func Version() string {
	return strings.TrimSpace(text)
}
