package runner

import (
	"context"
	"path"
	"strings"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

func (s *stepRun) upload(ctx context.Context, c *call) error {
	for i, t := range c.upload {
		options := s.beginTransfer(c, "uploading", t.URL)
		for _, other := range c.upload {
			options.Together = append(options.Together, transfer.Pair{Path: other.Path, URL: other.URL})
		}
		result, err := transfer.Upload(ctx, s.workspace.Dir(), t.Path, t.URL, options)
		if err != nil {
			return err
		}
		s.warnOfUpload(i, t, result)
	}
	return nil
}

// warnOfUpload warns of other files in the place where the step's upload with that index went.
func (s *stepRun) warnOfUpload(index int, t protocol.Transfer, result transfer.Result) {
	warning, shared := s.step.SharedUploads[index]
	switch {
	case shared && result.Directory && warning != "":
		s.warn("%s", warning)
	case !shared && result.Others.Count > 0:
		s.warn("%s also holds %s, so whoever reads it gets a mix with this upload; "+
			"remove what is left over, or put ${{ run.name }} in the url", location.Redact(t.URL), result.Others)
	}
	s.warnIfAmbiguous(t, result)
}

func (s *stepRun) warnIfAmbiguous(t protocol.Transfer, result transfer.Result) {
	if result.Ambiguous {
		s.warn("%s names both an object and a prefix, and a download gets only one of them; "+
			"remove the one that is left over, or end the url with a slash to mean the prefix", location.Redact(t.URL))
	}
}

// beginTransfer announces a transfer and returns its options.
func (s *stepRun) beginTransfer(c *call, verb, url string) transfer.Options {
	meter := s.meter(verb + " " + location.Redact(url))
	meter(0, 0)
	return transfer.Options{
		Credentials: s.credentialsFor(c, url), BaseDir: s.BaseDir, Hashes: s.Hashes,
		Progress: func(done transfer.Totals) { meter(done.Bytes, 0) }, Meter: meter,
	}
}

func (s *stepRun) credentialsFor(c *call, url string) bucket.Credentials {
	return bucket.Credentials(s.ownEnvironment(c)).Or(s.storeEnv, url)
}

// warnOfCollision finds two different files that the step's uploads send to one place.
func (s *stepRun) warnOfCollision(uploads []protocol.Transfer, files tree.Tree) {
	if len(uploads) < 2 {
		return
	}
	sent := map[string]tree.Entry{}
	for _, t := range uploads {
		name, url := path.Clean(t.Path), location.Canonical(t.URL)
		selected, _, _ := files.Select([]string{tree.Literal(name)})
		for _, e := range selected {
			to := location.AsPrefix(url) + strings.TrimPrefix(e.Path, name+"/")
			if e.Path == name {
				to = location.PlaceFile(name, url)
			}
			if other, ok := sent[to]; ok && !other.Same(e) {
				s.warn("it uploads both %s to %s, where one replaces the other; give each upload a url of its own",
					list([]string{other.Path, e.Path}), location.Redact(to))
				return
			}
			sent[to] = e
		}
	}
}
