// Package transfer carries out a step's download and upload: it copies an object, or all under a
// prefix, between a URL and a path in the workspace. Each file appears whole or not at all.
//
// A URL that ends in a slash is a prefix; any other is an object or, failing that, a prefix. An
// empty object with others under its name only marks a folder. A file
// copied to a URL or a path that ends in a slash keeps its name. A web address is always one file.
package transfer

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/others"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// filesAtOnce hides the latency of small objects.
const filesAtOnce = 16

// briefRetries is the retry timeout of requests that only serve a warning.
const briefRetries = 2 * time.Second

// Options are the settings of one download or upload.
type Options struct {
	// Credentials are for the URL's provider; nil means its ordinary chain.
	Credentials bucket.Credentials
	// BaseDir is what a relative file:// URL starts from. If empty, such a URL is refused.
	BaseDir string
	// Hashes avoids hashing a local file again. It may be nil.
	Hashes *scan.HashCache
	// Progress, if set, receives the totals so far after each file, by one goroutine at a time.
	Progress func(Totals)
	// Meter, if set, receives the bytes done and their total, or 0, while a web address is downloaded.
	Meter func(done, total int64)
	// Together lists the uploads that go with this one. Their files do not count as others.
	Together []Pair
}

// Totals counts what was copied.
type Totals struct {
	Files int
	Bytes int64
}

// Result says what was copied, and what else was found at the URL. Finding that needs permission to list.
type Result struct {
	Totals
	// Data is what a download gave.
	Data Data
	// Fingerprint stands for the versions of the objects that Data came from. The same URL and fingerprint give
	// the same Data. It is empty if that cannot be promised, and for all but buckets.
	Fingerprint tree.Digest
	// Directory says that a directory was uploaded, not a single file.
	Directory bool
	// Others are the files that the uploaded directory now shares its prefix with.
	Others others.Files
	// Ambiguous says that the URL names both an object and a prefix with objects under it.
	Ambiguous bool
	// Surprise says why a file from a web server is probably not the one that was meant.
	Surprise string
}

// Download copies the object or prefix at url to name, a path inside dir. It replaces files that
// are there, and leaves others alone. If there is nothing at url, it writes nothing and the error is ErrMissing.
func Download(ctx context.Context, dir, url, name string, options Options) (Result, error) {
	result, err := run(ctx, dir, url, name, options, location.ParseDownload, (*job).download, (*job).downloadFiles)
	if result.Data.sort(); err == nil && !result.Data.Single {
		err = scan.CheckApart(filepath.Join(dir, name), result.Data.Entries)
	}
	if err != nil {
		return result, fmt.Errorf("could not download %s: %w", location.Redact(url), err)
	}
	return result, nil
}

// Upload copies the file or directory at name, a path inside dir, to url. It replaces objects that
// are there, and leaves others alone.
func Upload(ctx context.Context, dir, name, url string, options Options) (Result, error) {
	result, err := run(ctx, dir, url, name, options, location.Parse, (*job).upload, (*job).uploadFiles)
	if err != nil {
		return result, fmt.Errorf("could not upload %s to %s: %w", name, location.Redact(url), err)
	}
	return result, nil
}

// job is one download or upload.
type job struct {
	workspace *os.Root
	name      string // in the workspace, as the user wrote it
	key       string // in the bucket or, for file://, an absolute path; with any final slash
	bucket    *bucket.Bucket
	progress  func(Totals)
	hashes    *scan.HashCache
	own       []destination // where this upload goes, and those that go with it

	mutex  sync.Mutex
	result Result
}

func run(
	ctx context.Context, dir, url, name string, options Options,
	parse func(string) (location.URL, error), remote, local func(*job, context.Context) error,
) (Result, error) {
	u, err := parse(url)
	if err != nil {
		return Result{}, err
	}
	if !filepath.IsLocal(name) {
		return Result{}, fmt.Errorf("path %q must be relative, and stay inside the workspace", name)
	}
	j := &job{name: name, key: u.Key, progress: options.Progress, hashes: options.Hashes}
	j.own = destinations(append([]Pair{{name, url}}, options.Together...), u, options.BaseDir)
	if j.workspace, err = os.OpenRoot(dir); err != nil {
		return Result{}, err
	}
	defer j.workspace.Close()
	if location.IsWeb(url) {
		err = j.downloadWeb(ctx, url, u, options)
		return j.result, err
	}
	if u.Scheme == location.File {
		if j.key, err = absolute(u, options.BaseDir); err == nil {
			err = local(j, ctx)
		}
		return j.result, err
	}
	u.Key = ""
	if j.bucket, err = bucket.Open(ctx, u.String(), options.Credentials); err != nil {
		return Result{}, err
	}
	defer j.bucket.Close()
	err = remote(j, ctx)
	return j.result, err
}

// absolute returns the path that a file:// URL names.
func absolute(u location.URL, base string) (string, error) {
	if filepath.IsAbs(u.Key) || base == "" {
		return u.Key, u.CheckForPod()
	}
	return base + "/" + u.Key, nil // Not Join, which would drop a final slash.
}

func (j *job) count(bytes int64) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.result.Files++
	j.result.Bytes += bytes
	if j.progress != nil {
		j.progress(j.result.Totals)
	}
}
