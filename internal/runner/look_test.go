package runner_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/bucket/buckettest"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// looker remembers the last listing of some URLs.
type looker struct {
	*testing.T
	urls, environ []string
	last          protocol.Listing
}

func (l *looker) look() protocol.Listing {
	listing, ok := protocol.DecodeListing("the runtime's words: " + string(runner.Look(l.Context(), l.urls, l.environ).Encode()))
	testkit.Equal(l, true, ok)
	return listing
}

func (l *looker) expect(what string, changed bool, objects int64) {
	l.Helper()
	got := l.look()
	if got.Error != "" || got.Objects != objects || (got.Digest != l.last.Digest) != changed {
		l.Errorf("%s: %+v after %+v; want %d objects, and changed to be %t", what, got, l.last, objects, changed)
	}
	l.last = got
}

func lookAtS3(t *testing.T, prefix string, urls ...string) (*looker, *buckettest.S3, *bucket.Bucket) {
	server, l := buckettest.StartS3(t), &looker{T: t, urls: urls}
	for name, value := range server.Credentials {
		l.environ = append(l.environ, prefix+name+"="+value)
	}
	b, err := bucket.Open(t.Context(), "s3://test", server.Credentials)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return l, server, b
}

func TestWhatALookCountsAsAChange(t *testing.T) {
	l, _, b := lookAtS3(t, protocol.StoreEnvPrefix, "s3://test/data", "s3://test/model.pt")
	put := func(key, text string) { testkit.Must(t, b.WriteAll(t.Context(), key, []byte(text), nil)) }
	l.expect("nothing", true, 0)
	testkit.Equal(t, []int{0, 1}, l.last.Empty)
	put("database", "x")
	l.expect("a neighbour", false, 0)
	put("data/a", "1")
	l.expect("added", true, 1)
	testkit.Equal(t, []int{1}, l.last.Empty)
	// CronWorkflows keep this value.
	testkit.Equal(t, "f589218e8f44107f730480d025be68a9284c4eebdee384f23e029d3f78253c08", l.last.Digest)
	put("model.pt", "1")
	l.expect("the object", true, 2)
	for _, key := range []string{"data/a", "model.pt"} {
		put(key, "1")
		l.expect("the same bytes", false, 2)
		put(key, "2")
		l.expect("rewritten", true, 2)
	}
	put("data/b", "2")
	testkit.Must(t, b.Remove(t.Context(), "data/a"))
	l.expect("renamed", true, 2)
	testkit.Must(t, b.Remove(t.Context(), "data/b"))
	l.expect("removed", true, 1)
	l.urls = append(l.urls, "s3://test/more/")
	l.expect("another URL", true, 1)
}

func TestALookReadsEveryPageAndNoObject(t *testing.T) {
	l, server, b := lookAtS3(t, protocol.LookEnvPrefix, "s3://test/data/", "s3://test/data/0")
	for i := range 5 {
		testkit.Must(t, b.WriteAll(t.Context(), fmt.Sprint("data/", i), []byte("x"), nil))
	}
	var pages atomic.Int32
	server.Intercept(func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if query := r.URL.Query(); query.Has("list-type") {
			query.Set("max-keys", "2")
			r.URL.RawQuery = query.Encode()
			pages.Add(1)
		} else if r.Method != http.MethodHead {
			t.Errorf("%s %s", r.Method, r.URL)
		}
		s3.ServeHTTP(w, r)
	})
	l.expect("in pages", true, 6)
	testkit.Equal(t, 3, pages.Load())
}

func TestALookThatCannotListSaysWhy(t *testing.T) {
	l, server, _ := lookAtS3(t, "", "s3://missing/data/")
	testkit.Contains(t, l.look().Error, "could not list s3://missing/data/", "bucket")
	l.urls = []string{"s3://missing/data"}
	testkit.Contains(t, l.look().Error, "bucket")
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		buckettest.Refuse(w, r, http.StatusForbidden, "AccessDenied")
	})
	for _, url := range []string{"s3://test/data/", "s3://test/data", "s3://test/" + strings.Repeat("<", 1000)} {
		l.urls = []string{url}
		if got := l.look(); got.Digest != "" || len(got.Encode()) > 4096 {
			t.Errorf("%+v", got)
		}
	}
}

func TestALookAtAWebAddress(t *testing.T) {
	var tag atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if tag.Load() == nil {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		w.Header().Set("ETag", fmt.Sprint(tag.Load()))
	}))
	defer server.Close()
	l := &looker{T: t, urls: []string{server.URL + "/data.csv?key=secret"}}
	l.expect("missing", true, 0)
	for _, version := range []string{`"1"`, `"2"`} {
		tag.Store(version)
		l.expect("new", true, 1)
		l.expect("the same", false, 1)
	}
	tag.Store(`W/"2"`)
	testkit.Contains(t, l.look().Error, "data.csv?xxxxx", "ETag")
}

func TestALookAtAVolume(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	l := &looker{T: t, urls: []string{"file://" + dir}}
	l.expect("missing", true, 0)
	testkit.Must(t, os.MkdirAll(dir+"/sub", 0o755))
	l.expect("only directories", false, 0)
	for _, text := range []string{"1", "22"} {
		testkit.Must(t, os.WriteFile(dir+"/sub/a", []byte(text), 0o644))
		l.expect("written", true, 1)
		l.expect("left alone", false, 1)
	}
	testkit.Must(t, os.Symlink(dir, dir+"/sub/loop"))
	testkit.Contains(t, l.look().Error, "points to a directory that holds it")
}
