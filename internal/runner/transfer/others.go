package transfer

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"gocloud.dev/blob"

	"github.com/roiergasias/roiergasias/internal/storage/atomicfile"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/others"
)

// Pair is a path in the workspace and the URL that it is uploaded to.
type Pair struct{ Path, URL string }

// destination is a Pair whose URL is in the job's bucket, or on its disk.
type destination struct{ name, key string }

// destinations returns those of the uploads that go to the same bucket as u, or to the disk if u does.
func destinations(uploads []Pair, u location.URL, baseDir string) []destination {
	var found []destination
	for _, upload := range uploads {
		to, err := location.Parse(upload.URL)
		if err != nil || to.Scheme != u.Scheme || to.Bucket != u.Bucket {
			continue
		}
		if to.Scheme == location.File {
			if to.Key, err = absolute(to, baseDir); err != nil {
				continue
			}
			to, _ = location.Parse(location.Canonical(to.String())) // It was valid above.
		}
		found = append(found, destination{upload.Path, to.Key})
	}
	return found
}

// owns reports whether one of the step's uploads writes the key.
func (j *job) owns(key string) bool {
	isFile := func(name string) bool {
		info, err := j.workspace.Stat(name)
		return err == nil && !info.IsDir()
	}
	for _, to := range j.own {
		if key == location.PlaceFile(to.name, to.key) && isFile(to.name) {
			return true
		}
		if rest, under := strings.CutPrefix(key, location.AsPrefix(to.key)); under && isFile(path.Join(to.name, rest)) {
			return true
		}
	}
	return false
}

var errStopListing = errors.New("enough were found")

// findOtherObjects notes what else lies under the prefix that a directory went to.
// The upload has succeeded by now, so a listing that fails only ends the search.
func (j *job) findOtherObjects(ctx context.Context) {
	prefix := location.AsPrefix(j.key)
	var empty []string
	folders := folderSet{}
	_ = j.bucket.Walk(bucket.WithRetryTimeout(ctx, briefRetries), prefix, bucket.FullPage, func(object *blob.ListObject) error {
		name := strings.TrimPrefix(object.Key, prefix)
		folders.addParents(name)
		switch {
		case location.IsDirectory(name) || j.owns(object.Key):
		case object.Size == 0:
			empty = append(empty, name)
		default:
			j.result.Others.Add(name)
		}
		if j.result.Others.Count+len(empty) >= others.Limit {
			return errStopListing
		}
		return nil
	})
	for _, name := range empty {
		if !folders[name] {
			j.result.Others.Add(name)
		}
	}
}

// findOtherFiles notes what else lies in the directory that a directory went to.
func (j *job) findOtherFiles(ctx context.Context, target fs.FS) {
	j.result.Others = others.Find(ctx, target, func(name string, isDir bool) bool {
		return isDir || !strings.HasPrefix(path.Base(name), atomicfile.TempPrefix) && !j.owns(filepath.Join(j.key, name))
	})
}

// hasObjectsUnder reports whether anything lies under the job's key, taken as a prefix.
func (j *job) hasObjectsUnder(ctx context.Context) (bool, error) {
	prefix := location.AsPrefix(j.key)
	err := j.bucket.Walk(ctx, prefix, 2, func(object *blob.ListObject) error {
		if object.Key == prefix {
			return nil // The folder's own marker.
		}
		return errStopListing
	})
	if errors.Is(err, errStopListing) {
		return true, nil
	}
	return false, err
}

// folderSet holds the names that other objects lie under. Some tools mark such a folder with an empty object.
type folderSet map[string]bool

func (f folderSet) addParents(name string) {
	for dir := path.Dir(name); !f[dir]; dir = path.Dir(dir) {
		f[dir] = true
	}
}
