// Package transfer carries out a step's download and upload: it copies an object, or all under a
// prefix, between a URL and a path in the workspace. Each file appears whole or not at all.
//
// A URL that ends in a slash is a prefix; any other is an object or, failing that, a prefix. A
// file copied to a URL or a path that ends in a slash keeps its name.
package transfer

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/roiergasias/roiergasias/internal/bucket"
)

// filesAtOnce hides the latency of small objects.
const filesAtOnce = 16

// Options are the settings of one download or upload.
type Options struct {
	// Credentials are for the URL's provider; nil means its ordinary chain.
	Credentials bucket.Credentials
	// BaseDir is what a relative file:// URL starts from. If empty, such a URL is refused.
	BaseDir string
	// Progress, if set, is told the totals so far after each file, by one goroutine at a time.
	Progress func(Totals)
}

// Totals counts what was copied.
type Totals struct {
	Files int
	Bytes int64
}

// Download copies the object or prefix at url to name, a path inside dir. It replaces files that
// are there, and leaves others alone.
func Download(ctx context.Context, dir, url, name string, options Options) (Totals, error) {
	totals, err := run(ctx, dir, url, name, options, (*job).download, (*job).downloadFiles)
	if err != nil {
		return totals, fmt.Errorf("download %s: %w", bucket.Redact(url), err)
	}
	return totals, nil
}

// Upload copies the file or directory at name, a path inside dir, to url. It replaces objects that
// are there, and leaves others alone.
func Upload(ctx context.Context, dir, name, url string, options Options) (Totals, error) {
	totals, err := run(ctx, dir, url, name, options, (*job).upload, (*job).uploadFiles)
	if err != nil {
		return totals, fmt.Errorf("upload %s to %s: %w", name, bucket.Redact(url), err)
	}
	return totals, nil
}

// job is one download or upload.
type job struct {
	workspace *os.Root
	name      string // in the workspace, as the user wrote it
	key       string // in the bucket or, for file://, an absolute path; with any final slash
	bucket    *bucket.Bucket
	progress  func(Totals)

	mutex  sync.Mutex
	totals Totals
}

func run(ctx context.Context, dir, url, name string, options Options, remote, local func(*job, context.Context) error) (Totals, error) {
	u, err := bucket.ParseURL(url)
	if err != nil {
		return Totals{}, err
	}
	if !filepath.IsLocal(name) {
		return Totals{}, fmt.Errorf("path %q must be relative, and stay inside the workspace", name)
	}
	j := &job{name: name, key: u.Key, progress: options.Progress}
	if j.workspace, err = os.OpenRoot(dir); err != nil {
		return Totals{}, err
	}
	defer j.workspace.Close()
	if u.Scheme == bucket.File {
		if j.key, err = absolute(u.Key, options.BaseDir); err == nil {
			err = local(j, ctx)
		}
		return j.totals, err
	}
	u.Key = ""
	if j.bucket, err = bucket.Open(ctx, u.String(), options.Credentials); err != nil {
		return Totals{}, err
	}
	defer j.bucket.Close()
	err = remote(j, ctx)
	return j.totals, err
}

func absolute(name, base string) (string, error) {
	switch {
	case filepath.IsAbs(name):
		return name, nil
	case base == "":
		return "", fmt.Errorf("a relative file:// URL works only on a laptop; write file:///%s for an absolute path", name)
	}
	return base + "/" + name, nil // Not Join, which would drop a final slash.
}

func (j *job) count(bytes int64) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.totals.Files++
	j.totals.Bytes += bytes
	if j.progress != nil {
		j.progress(j.totals)
	}
}

// isDirectory reports whether a key or a path is written as that of a directory.
func isDirectory(name string) bool {
	return slices.Contains([]string{"", ".", ".."}, name[strings.LastIndexByte(name, '/')+1:])
}

// asPrefix returns what precedes the keys of the objects under key.
func asPrefix(key string) string {
	if key == "" || strings.HasSuffix(key, "/") {
		return key
	}
	return key + "/"
}

// placeFile returns where a single file goes.
func placeFile(source, target string) string {
	if isDirectory(target) {
		return asPrefix(target) + path.Base(source)
	}
	return target
}
