package runner_test

import (
	"crypto/rand"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// dataBucket is a cached step that downloads from s3://test/data, whose objects all have the same time.
type dataBucket struct {
	*pod
	bucket *bucket.Bucket
	reads  atomic.Int32
	// beforeRead runs once, just before the next read of the data.
	beforeRead atomic.Pointer[func()]
	// etag, if set, replaces that of every object.
	etag string
	// versionID is that of every object.
	versionID string
}

func newDataBucket(t *testing.T, script string, downloads ...protocol.Transfer) *dataBucket {
	d := &dataBucket{pod: newPod(t, protocol.Step{Name: "a", Script: script, Cache: true, Download: downloads})}
	s3 := d.withS3()
	var err error
	d.bucket, err = bucket.Open(t.Context(), "s3://test", s3.Credentials)
	testkit.Must(t, err)
	t.Cleanup(func() { d.bucket.Close() })
	s3.Intercept(d.serve)
	return d
}

func (d *dataBucket) serve(w http.ResponseWriter, r *http.Request, server http.Handler) {
	if !strings.HasPrefix(r.URL.Path, "/test/data") || r.Method == http.MethodPut {
		server.ServeHTTP(w, r)
		return
	}
	if r.Method == http.MethodGet {
		if do := d.beforeRead.Swap(nil); do != nil {
			(*do)()
		}
	}
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, r)
	if r.Method == http.MethodGet && reply.Code == http.StatusOK {
		d.reads.Add(1)
	}
	maps.Copy(w.Header(), reply.Header())
	if w.Header().Set("Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT"); d.etag != "" {
		w.Header().Set("ETag", d.etag)
	}
	w.Header().Set("X-Amz-Version-Id", d.versionID)
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func (d *dataBucket) put(key, text string) {
	if err := d.bucket.WriteAll(d.t.Context(), key, []byte(text), nil); err != nil {
		d.t.Error(err)
	}
}

// again makes a new run, which must print stdout and read so many objects. It returns the step's result.
func (d *dataBucket) again(stdout string, reads int32) store.Result {
	d.t.Helper()
	d.work.Run.UID = strings.ToLower(rand.Text())
	d.prints(stdout)
	testkit.Equal(d.t, reads, d.reads.Swap(0))
	credentials := bucket.Credentials{}
	for _, variable := range d.environ {
		name, value, _ := strings.Cut(strings.TrimPrefix(variable, protocol.StoreEnvPrefix), "=")
		credentials[name] = value
	}
	s, err := store.Open(d.t.Context(), d.work.StoreURL, credentials)
	testkit.Must(d.t, err)
	defer s.Close()
	result, err := s.Run(d.work.Run.UID).Result(d.t.Context(), store.Step{Name: "a"})
	testkit.Must(d.t, err)
	return result
}

var (
	oneObject = protocol.Transfer{URL: "s3://test/data/x", Path: "d/x"}
	aPrefix   = protocol.Transfer{URL: "s3://test/data", Path: "d"}
)

func forObjectAndPrefix(t *testing.T, test func(*dataBucket)) {
	for name, download := range map[string]protocol.Transfer{"object": oneObject, "prefix": aPrefix} {
		t.Run(name, func(t *testing.T) { test(newDataBucket(t, "cat d/*", download)) })
	}
}

func TestACacheHitReadsNoObjectUntilItIsRewritten(t *testing.T) {
	forObjectAndPrefix(t, func(d *dataBucket) {
		d.put("data/x", "one")
		first, hit := d.again("one", 1), d.again("", 0)
		testkit.Equal(d.t, first.Provenance.Downloads, hit.Provenance.Downloads)
		d.put("data/x", "two")
		d.again("two", 1)
		d.again("", 0)
		d.work.Steps[0].Script += "; echo"
		d.again("two\n", 1)
		d.work.Steps[0].Rerun = true
		d.again("two\n", 1)
	})
}

func TestALookHitsWhileAnOptionalObjectIsMissing(t *testing.T) {
	d := newDataBucket(t, "cat x 2>/dev/null || echo none", protocol.Transfer{URL: oneObject.URL, Path: "x", Optional: true})
	d.again("none\n", 0)
	testkit.Equal(t, 1, len(d.look("before", d.work).Hits))
	d.put("data/x", "one")
	testkit.Equal(t, 0, len(d.look("after", d.work).Hits))
	d.again("one", 1)
}

func TestAnObjectThatIsRewrittenAfterTheLookGivesNoStaleHit(t *testing.T) {
	forObjectAndPrefix(t, func(d *dataBucket) {
		// The store does not know the object yet, and a listing has the old tag.
		d.put("data/x", "one")
		d.beforeRead.Store(new(func() { d.put("data/x", "two") }))
		d.again("two", 1)
		d.put("data/x", "one")
		d.again("one", 1)
		// Now it does, so the key is made before the download.
		d.work.Steps[0].Script += "; echo"
		d.beforeRead.Store(new(func() { d.put("data/x", "two") }))
		d.again("two\n", 1)
		d.put("data/x", "one")
		d.again("one\n", 1)
	})
}

func TestAnETagThatIsNoHashIsNotTrusted(t *testing.T) {
	for _, etag := range []string{`"6955b900-3"`, `"00000000000000000000000000000000-1"`, `W/"f97c5d29941bfb1b2fdab0874906ab82"`} {
		t.Run(etag, func(t *testing.T) {
			d := newDataBucket(t, "cat d/x", oneObject)
			d.etag = etag
			d.put("data/x", "one")
			d.again("one", 1)
			d.again("", 1)
			d.put("data/x", "two")
			d.again("two", 1)
		})
	}
}

func TestAVersionIDTellsObjectsWithOneETagApart(t *testing.T) {
	d := newDataBucket(t, "cat d/x", oneObject)
	d.etag = `"f97c5d29941bfb1b2fdab0874906ab82-2"`
	for _, text := range []string{"one", "two"} {
		d.versionID = text
		d.put("data/x", text)
		d.again(text, 1)
		d.again("", 0)
	}
}

func TestObjectsThatComeAndGoAreCacheMisses(t *testing.T) {
	optional := aPrefix
	optional.Optional = true
	d := newDataBucket(t, "cat d/* 2>/dev/null || echo none", optional)
	d.again("none\n", 0)
	d.again("", 0)
	d.put("data/x", "x")
	d.again("x", 1)
	d.put("data/y", "y")
	d.again("xy", 2)
	d.again("", 0)
	testkit.Must(t, d.bucket.Remove(t.Context(), "data/x"))
	d.again("y", 1)
}

func TestAKnownObjectIsStillCheckedPassedOnAndUploaded(t *testing.T) {
	pinned := oneObject
	pinned.SHA256 = string(tree.DigestOf([]byte("one")))
	d := newDataBucket(t, "", pinned)
	copied := filepath.Join(d.out, "copy")
	d.work.Steps[0].Outputs, d.work.Steps[0].Upload = []string{"d"}, []protocol.Transfer{{Path: "d/x", URL: "file://" + copied}}
	d.work.Steps = append(d.work.Steps, protocol.Step{Name: "b", Script: "cat d/x $OUT/copy"})
	d.put("data/x", "one")
	d.again("oneone", 1)
	testkit.Must(t, os.Remove(copied))
	testkit.Equal(t, true, d.again("oneone", 0).Cached)
	d.work.Run.UID, d.work.Steps[0].Download[0].SHA256 = "last", string(tree.DigestOf([]byte("two")))
	d.fails("got the wrong data")
}
