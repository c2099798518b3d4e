package bucket

import (
	"strings"

	"github.com/roiergasias/roiergasias/internal/storage/location"
)

// The schemes of the URLs that Open accepts.
const (
	S3    = location.S3
	GCS   = location.GCS
	Azure = location.Azure
	File  = location.File
)

// URL names an object or a prefix.
type URL = location.URL

// ParseURL is location.Parse.
func ParseURL(text string) (URL, error) { return location.Parse(text) }

// Redact is location.Redact.
func Redact(url string) string { return location.Redact(url) }

// prefixOf returns what a bucket opened at u puts before every key.
func prefixOf(u URL) string {
	if u.Scheme == File {
		return ""
	}
	return location.AsPrefix(strings.Trim(u.Key, "/"))
}
