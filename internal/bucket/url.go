package bucket

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The schemes of the URLs that Open accepts.
const (
	S3    = "s3"
	GCS   = "gs"
	Azure = "azblob"
	File  = "file"
)

// URL names an object or a prefix.
type URL struct {
	Scheme string
	// Bucket is the bucket or container; it is empty for a file.
	Bucket string
	// Key is what follows the bucket's slash; for a file, the whole path, absolute or relative.
	Key string
}

var (
	bucketName = regexp.MustCompile(`^[A-Za-z0-9$][A-Za-z0-9._-]*$`)
	// A secret key may hold slashes, so a password runs to the last @.
	password    = regexp.MustCompile(`(?s)^((?:[A-Za-z][A-Za-z0-9+.-]*://)[^/:]*):.*@`)
	secretQuery = regexp.MustCompile(`(?i)([?&][\w-]*(?:sig|signature|token|secret|password|key|credential)=)[^&]*`)

	errQuery = errors.New("a URL takes no options after \"?\"; give the endpoint, region and credentials as variables")
)

// ParseURL splits a URL. Its key is text, as with the providers' own tools: nothing is
// percent-decoded, and # and ? belong to the name.
func ParseURL(text string) (URL, error) {
	u, err := splitURL(text)
	if err != nil {
		return URL{}, fmt.Errorf("URL %q: %w", Redact(text), err)
	}
	return u, nil
}

func splitURL(text string) (URL, error) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || !slices.Contains([]string{S3, GCS, Azure, File}, scheme) {
		return URL{}, errors.New("it must start with s3://, gs://, azblob:// or file://")
	}
	if scheme == File {
		if rest == "" {
			return URL{}, errors.New("it names no file")
		}
		return URL{Scheme: File, Key: rest}, nil
	}
	name, key, _ := strings.Cut(rest, "/")
	switch {
	case password.MatchString(text):
		return URL{}, errors.New("credentials do not belong in a URL; give them in a Secret or as variables")
	case strings.Contains(name, "?"):
		return URL{}, errQuery
	case !bucketName.MatchString(name):
		return URL{}, errors.New("it must name a bucket, in letters, digits, dots and dashes")
	case slices.Contains(strings.Split(key, "/"), ".."):
		return URL{}, errors.New(`an object's name must not contain ".."`)
	}
	return URL{Scheme: scheme, Bucket: name, Key: key}, nil
}

// String returns the URL as text that ParseURL reads back.
func (u URL) String() string {
	if u.Scheme == File {
		return "file://" + u.Key
	}
	if u.Key == "" {
		return u.Scheme + "://" + u.Bucket
	}
	return u.Scheme + "://" + u.Bucket + "/" + u.Key
}

// prefix is what a bucket opened at u puts before every key.
func (u URL) prefix() string {
	key := strings.Trim(u.Key, "/")
	if u.Scheme == File || key == "" {
		return ""
	}
	return key + "/"
}

// Redact returns a URL, well-formed or not, without its password and signatures.
func Redact(url string) string {
	url = password.ReplaceAllString(url, "${1}:xxxxx@")
	return secretQuery.ReplaceAllString(url, "${1}xxxxx")
}
