package transfer_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/bucket/buckettest"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// files holds texts by path.
type files map[string]string

func (f files) dir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func (f files) mustBeIn(t *testing.T, dir string) {
	t.Helper()
	got := files{}
	testkit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(text)
		return err
	}))
	if diff := cmp.Diff(f, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// place is somewhere to transfer to and from.
type place struct {
	t       *testing.T
	url     string
	options transfer.Options
}

func (p place) upload(dir, name, key string) error {
	_, err := transfer.Upload(p.t.Context(), dir, name, p.url+key, p.options)
	return err
}

func (p place) download(dir, key, name string) error {
	_, err := transfer.Download(p.t.Context(), dir, p.url+key, name, p.options)
	return err
}

func inS3(t *testing.T) (place, *buckettest.S3) {
	t.Helper()
	s3 := buckettest.StartS3(t)
	return place{t, "s3://test/", transfer.Options{Credentials: s3.Credentials}}, s3
}

// everywhere runs a test with each kind of URL, since a laptop's must foretell a cluster's.
func everywhere(t *testing.T, test func(*testing.T, place)) {
	t.Helper()
	t.Run("s3", func(t *testing.T) { p, _ := inS3(t); test(t, p) })
	t.Run("absolute", func(t *testing.T) { test(t, place{t, "file://" + t.TempDir() + "/", transfer.Options{}}) })
	t.Run("relative", func(t *testing.T) { test(t, place{t, "file://./out/", transfer.Options{BaseDir: t.TempDir()}}) })
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v; want an error with %q", err, text)
	}
}

func TestFilesAndDirectoriesGoThereAndBack(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		const odd = "50%25 #1?+é"
		from := files{"d/empty": "", "d/sub/" + odd: "odd", "d/x.attrs": "x", "model": "m"}.dir(t)
		testkit.Must(t, os.Symlink("../model", filepath.Join(from, "d/latest")))
		testkit.Must(t, p.upload(from, "d", odd))
		testkit.Must(t, p.upload(from, "model", odd+"-sibling"))
		testkit.Must(t, p.upload(from, "./model", "models/"))

		to := files{"in/empty": "old", "in/other": "kept"}.dir(t)
		testkit.Must(t, p.download(to, odd, "in"))
		testkit.Must(t, p.download(to, odd+"/sub/", "."))
		testkit.Must(t, p.download(to, "models/model", "."))
		testkit.Must(t, p.download(to, "models/model", "new/"))
		testkit.Must(t, p.download(to, odd+"-sibling", "a/b"))
		files{
			"in/empty": "", "in/sub/" + odd: "odd", "in/x.attrs": "x", "in/latest": "m", "in/other": "kept",
			odd: "odd", "model": "m", "new/model": "m", "a/b": "m",
		}.mustBeIn(t, to)
	})
}

func TestMistakesAreNamed(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		dir := files{"d/a": "a"}.dir(t)
		testkit.Must(t, os.Mkdir(filepath.Join(dir, "empty"), 0o755))
		testkit.Must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
		testkit.Must(t, p.upload(dir, "d/a", "missing-not"))
		wantError(t, p.download(dir, "missing", "x"), "download "+p.url+"missing: ")
		wantError(t, p.download(dir, "missing-not", "d"), "end it with a slash")
		wantError(t, p.upload(dir, "missing", "x"), "the step left no such file")
		wantError(t, p.upload(dir, "empty", "x"), "holds no file")
		wantError(t, p.upload(dir, "pipe", "x"), "neither a file nor a directory")
		testkit.Must(t, os.Symlink(".", filepath.Join(dir, "d/loop")))
		wantError(t, p.upload(dir, "d", "x"), "a directory that holds it")
	})
	wantError(t, place{t, "file://", transfer.Options{}}.download(t.TempDir(), "x", "x"), "only on a laptop")
}

func TestNothingOutsideTheWorkspaceIsTouched(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		outer := files{"private": "p", "workspace/d/a": "a"}.dir(t)
		dir := filepath.Join(outer, "workspace")
		testkit.Must(t, p.upload(dir, "d/a", "a"))
		testkit.Must(t, os.Symlink("../..", filepath.Join(dir, "d/out")))
		for _, name := range []string{"../private", filepath.Join(outer, "private"), "d/out/private"} {
			wantError(t, p.download(dir, "a", name), "")
			wantError(t, p.upload(dir, name, "leak"), "")
		}
		wantError(t, p.upload(dir, "d", "leak"), "escapes")
		wantError(t, p.download(dir, "leak/a", "x"), "")
		testkit.Must(t, os.RemoveAll(dir))
		files{"private": "p"}.mustBeIn(t, outer)
	})
}

// listing makes the server list the given pages of keys, and serve each key as its own content.
func listing(s3 *buckettest.S3, pages ...[]string) {
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if !r.URL.Query().Has("list-type") {
			_, _ = fmt.Fprint(w, strings.TrimPrefix(r.URL.Path, "/test/"))
			return
		}
		page := len(r.URL.Query().Get("continuation-token"))
		_, _ = fmt.Fprint(w, "<ListBucketResult>")
		for _, key := range pages[page] {
			_, _ = fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>1</Size><LastModified>2020-01-01T00:00:00Z</LastModified></Contents>", key)
		}
		if page+1 < len(pages) {
			_, _ = fmt.Fprintf(w, "<IsTruncated>true</IsTruncated><NextContinuationToken>%s</NextContinuationToken>", strings.Repeat("x", page+1))
		}
		_, _ = fmt.Fprint(w, "</ListBucketResult>")
	})
}

func TestShortPagesAndFolderMarkersAreRead(t *testing.T) {
	p, s3 := inS3(t)
	listing(s3, []string{"d/", "d/a"}, nil, []string{"d/folder/", "d/z"})
	dir := t.TempDir()
	testkit.Must(t, p.download(dir, "d/", "in"))
	files{"in/a": "d/a", "in/z": "d/z"}.mustBeIn(t, dir)
	_, err := os.Stat(filepath.Join(dir, "in/folder"))
	testkit.Must(t, err)
}

func TestAKeyThatClimbsIsRefused(t *testing.T) {
	p, s3 := inS3(t)
	listing(s3, []string{"d/../train.py"})
	dir := files{"train.py": "mine"}.dir(t)
	wantError(t, p.download(dir, "d/", "in"), `has ".." in its name`)
	files{"train.py": "mine"}.mustBeIn(t, dir)
}

func TestMoreThanAPageOfObjectsArrives(t *testing.T) {
	p, _ := inS3(t)
	many := files{}
	for i := range 1100 {
		many[fmt.Sprintf("%d/%d", i%7, i)] = "1234"
	}
	testkit.Must(t, p.upload(many.dir(t), ".", "many"))
	var last transfer.Totals
	p.options.Progress = func(so transfer.Totals) { last = so }
	dir := t.TempDir()
	testkit.Must(t, p.download(dir, "many", "."))
	many.mustBeIn(t, dir)
	if want := (transfer.Totals{Files: 1100, Bytes: 4400}); last != want {
		t.Errorf("progress ended at %v; want %v", last, want)
	}
}

// cutAfter makes the server end each download after a number of bytes, and then call next.
func cutAfter(s3 *buckettest.S3, bytes int, next func()) {
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		recorded := httptest.NewRecorder()
		server.ServeHTTP(recorded, r)
		maps.Copy(w.Header(), recorded.Header())
		next()
		_, _ = w.Write(recorded.Body.Next(bytes))
	})
}

func TestABrokenDownloadGoesOnWhereItWas(t *testing.T) {
	p, s3 := inS3(t)
	whole, dir := files{"a": "0123456789"}, t.TempDir()
	testkit.Must(t, p.upload(whole.dir(t), "a", "a"))
	cutAfter(s3, 4, func() {})
	testkit.Must(t, p.download(dir, "a", "a"))
	whole.mustBeIn(t, dir)
}

func TestAFailedDownloadIsNeverSeenHalfDone(t *testing.T) {
	p, s3 := inS3(t)
	versions, dir := files{"1": "0123456789", "2": "abcdefghij"}.dir(t), files{"a": "old"}.dir(t)
	testkit.Must(t, p.upload(versions, "1", "a"))

	cutAfter(s3, 0, func() {})
	_, err := transfer.Download(bucket.WithRetryTimeout(t.Context(), time.Millisecond), dir, p.url+"a", "a", p.options)
	wantError(t, err, "gave up")
	files{"a": "old"}.mustBeIn(t, dir)

	cutAfter(s3, 4, func() { s3.Intercept(nil); _ = p.upload(versions, "2", "a") })
	wantError(t, p.download(dir, "a", "a"), "replaced while")
	files{"a": "old"}.mustBeIn(t, dir)
}

func TestAnOutageIsWaitedOut(t *testing.T) {
	p, s3 := inS3(t)
	ctx := bucket.WithNotice(t.Context(), func(error, time.Duration) { s3.Intercept(nil) })
	down := func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }
	want, dir := files{"d/a": "a", "d/b": "b"}, t.TempDir()

	s3.Intercept(down)
	_, err := transfer.Upload(ctx, want.dir(t), "d", p.url+"d", p.options)
	testkit.Must(t, err)
	s3.Intercept(down)
	_, err = transfer.Download(ctx, dir, p.url+"d/", "d", p.options)
	testkit.Must(t, err)
	want.mustBeIn(t, dir)
}

func TestAnInterruptedCopyLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	to := t.TempDir()
	_, err := transfer.Upload(ctx, files{"a": "a"}.dir(t), "a", "file://"+to+"/a", transfer.Options{})
	wantError(t, err, "canceled")
	files{}.mustBeIn(t, to)
}

func (p place) uploaded(dir, name, key string) transfer.Result {
	p.t.Helper()
	result, err := transfer.Upload(p.t.Context(), dir, name, p.url+key, p.options)
	testkit.Must(p.t, err)
	return result
}

func TestAnUploadedDirectoryTellsOfOtherFiles(t *testing.T) {
	everywhere(t, func(t *testing.T, p place) {
		first := files{"d/1": "old", "d/2": "old", "d/3": "", "d/sub/4": "old", "d/sub/5": "old"}.dir(t)
		second := files{"d/1": "new", "sub/4": "new", "5": "new"}.dir(t)
		want := func(got transfer.Result, text string) {
			t.Helper()
			if got.Others.Count > 0 != (text != "") || !strings.HasPrefix(got.Others.String(), text) || got.Ambiguous {
				t.Errorf("got %+v; want %q", got, text)
			}
		}
		want(p.uploaded(first, "d", "p-sibling"), "")
		want(p.uploaded(first, "d", "p"), "")
		want(p.uploaded(first, "d", "p/"), "")
		want(p.uploaded(second, "d/1", "p/"), "")
		want(p.uploaded(second, "d", "p"), `4 other files (such as "2", `)
		p.options.Together = []transfer.Pair{{Path: "sub", URL: p.url + "p/sub"}, {Path: "5", URL: p.url + "p/sub/"}, {Path: "d/1", URL: "gs://test/p/2"}}
		want(p.uploaded(second, "d", "p/"), `2 other files ("2", "3")`)
	})
}

func TestNoTransferOfAKnownNameNeedsTheRightToList(t *testing.T) {
	p, s3 := inS3(t)
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Query().Has("list-type") {
			buckettest.Refuse(w, r, http.StatusForbidden, "AccessDenied")
			return
		}
		server.ServeHTTP(w, r)
	})
	want, dir := files{"d/a": "a", "d/empty": ""}, t.TempDir()
	testkit.Must(t, p.upload(want.dir(t), "d", "d"))
	testkit.Must(t, p.upload(want.dir(t), "d/a", "d/a"))
	testkit.Must(t, p.download(dir, "d/a", "d/"))
	testkit.Must(t, p.download(dir, "d/empty", "d/"))
	want.mustBeIn(t, dir)
}

func TestAnEmptyObjectWithOthersUnderItIsAFolder(t *testing.T) {
	p, _ := inS3(t)
	want := files{"a": "a", "sub/b": "b", "empty": ""}
	from, to := want.dir(t), t.TempDir()
	testkit.Must(t, p.upload(from, "empty", "d"))
	testkit.Must(t, p.upload(from, "empty", "d/sub"))
	if got := p.uploaded(from, ".", "d"); got.Others.Count > 0 || got.Ambiguous {
		t.Errorf("the markers count as files: %+v", got)
	}
	testkit.Must(t, p.download(to, "d", "."))
	want.mustBeIn(t, to)
}

// SeaweedFS answers so for a directory, even once all its files are deleted.
func TestAnEmptyAnswerWithNoTagIsAFolder(t *testing.T) {
	p, s3 := inS3(t)
	want, dir := files{"d/a": "a"}, t.TempDir()
	testkit.Must(t, p.upload(want.dir(t), "d", "d"))
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.URL.Path == "/test/d" || r.URL.Path == "/test/emptied" {
			w.Header().Set("ETag", `""`)
			return
		}
		server.ServeHTTP(w, r)
	})
	testkit.Must(t, p.download(dir, "d", "d"))
	wantError(t, p.download(dir, "emptied", "e"), "no such object")
	want.mustBeIn(t, dir)
}

func TestAnObjectAndAPrefixOfOneNameAreReported(t *testing.T) {
	p, _ := inS3(t)
	from, to := files{"file": "f", "d/a": "a"}.dir(t), t.TempDir()
	if p.uploaded(from, "file", "m").Ambiguous || !p.uploaded(from, "d", "m").Ambiguous || !p.uploaded(from, "file", "m").Ambiguous {
		t.Error("want each upload but the first to be ambiguous")
	}
	for key, want := range map[string]bool{"m": true, "m/": false} {
		if got, err := transfer.Download(t.Context(), to, p.url+key, ".", p.options); err != nil || got.Ambiguous != want {
			t.Errorf("%s: got %+v, %v", key, got, err)
		}
	}
	files{"m": "f", "a": "a"}.mustBeIn(t, to)
}
