package store

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/bucket/buckettest"
	"github.com/roiergasias/roiergasias/internal/storage/scan"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestThrottlingIsWaitedOut(t *testing.T) {
	s, server := s3Store(t)
	var mu sync.Mutex
	seen := map[string]int{}
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		kind := r.Method + filepath.Dir(r.URL.Path)
		mu.Lock()
		seen[kind]++
		refuse := seen[kind] <= 2 // once more than the SDK would retry
		mu.Unlock()
		if refuse {
			buckettest.Refuse(w, r, http.StatusServiceUnavailable, "SlowDown")
			return
		}
		next.ServeHTTP(w, r)
	})
	f, run := files{"a": "1", "b": "2", "big": large(1)}, begin(t, s, "run")
	manifest, _ := f.put(t, run)
	f.areStored(t, s, got(run.Commit(t.Context(), train, Result{Outputs: manifest}))(t).Outputs)
}

func TestWrongCredentialsFailAtOnce(t *testing.T) {
	server := buckettest.StartS3(t)
	var requests atomic.Int32
	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		requests.Add(1)
		buckettest.Refuse(w, r, http.StatusForbidden, "SignatureDoesNotMatch")
	})
	_, err := Open(t.Context(), "s3://test", server.Credentials)
	says(t, err, "credentials are wrong")
	testkit.Alike(t, 1, requests.Load())
}

func TestABrokenDownloadGoesOnWhereItWas(t *testing.T) {
	s, server := s3Store(t)
	f := files{"big": noise(1, 1<<20)}
	manifest, _ := f.put(t, begin(t, s, "run"))
	var requests atomic.Int32
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Next(300 << 10)) // and no more, whatever the header promised
		requests.Add(1)
	})
	f.areStored(t, s, manifest)
	if n := requests.Load(); n < 4 || n > 5 { // The last may not have been counted yet.
		t.Errorf("%d requests for a manifest and four pieces", n)
	}
}

func TestALargeObjectIsReadInRanges(t *testing.T) {
	s, server := s3Store(t)
	f := files{"big": noise(1, minReadAhead+rangeSize+1)}
	manifest, stored := f.put(t, begin(t, s, "run"))
	var ranges atomic.Int32
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Header.Get("Range") != "" {
			ranges.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	f.areStored(t, s, manifest)
	testkit.Alike(t, rangesAtOnce+2, ranges.Load())

	testkit.Must(t, s.write(t.Context(), contentKey(stored[0]), []byte(f["big"][:rangeSize])))
	says(t, s.Extract(t.Context(), stored, t.TempDir(), ExtractOptions{}), "was altered")
	testkit.Must(t, s.remove(t.Context(), contentKey(stored[0])))
	says(t, s.Extract(t.Context(), stored, t.TempDir(), ExtractOptions{}), "is missing")
}

func TestAnUploadCutShortLeavesNoObject(t *testing.T) {
	cuts := map[string]func(path string, cancel func()) error{
		"the pod ends": func(_ string, cancel func()) error { cancel(); return context.Canceled },
		"the file changes": func(path string, _ func()) error {
			_ = os.WriteFile(path, []byte(noise(2, 20<<20)), 0o644)
			return scan.ErrChanged
		},
	}
	for name, cut := range cuts {
		t.Run(name, func(t *testing.T) {
			s, server := s3Store(t)
			dir := files{"big": noise(1, 20<<20)}.writeTo(t, t.TempDir())
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			want := make(chan error, 1)
			server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.URL.Query().Has("uploads") {
					want <- cut(filepath.Join(dir, "big"), cancel)
				}
				next.ServeHTTP(w, r)
			})
			_, _, err := begin(t, s, "run").Put(ctx, dir, got(scan.All(ctx, dir, nil))(t), nil)
			failsWith(t, err, <-want)
			testkit.Alike(t, 0, len(got(s.keys(t.Context(), blobsDir))(t))+len(got(s.keys(t.Context(), manifestsDir))(t)))
		})
	}
}

func TestEveryPageIsListed(t *testing.T) {
	s, server := s3Store(t)
	run := begin(t, s, "run")
	for i := range 7 {
		got(run.Commit(t.Context(), Step{Name: "s", Index: &i}, Result{}))(t)
	}
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.URL.RawQuery = strings.Replace(r.URL.RawQuery, fmt.Sprint("max-keys=", bucket.FullPage), "max-keys=2", 1)
		next.ServeHTTP(w, r)
	})
	testkit.Alike(t, 7, len(got(run.results(t.Context()))(t)))
}

func TestTheFirstCommitStandsWithoutConditionalWrites(t *testing.T) {
	for name, service := range map[string]buckettest.Interceptor{
		"ignored": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Header.Del("If-None-Match")
			next.ServeHTTP(w, r)
		},
		"refused": func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Header.Get("If-None-Match") != "" {
				buckettest.Refuse(w, r, http.StatusNotImplemented, "NotImplemented")
				return
			}
			next.ServeHTTP(w, r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, server := s3Store(t)
			server.Intercept(service)
			run := begin(t, s, "run")
			got(run.Commit(t.Context(), train, Result{Attempt: 2}))(t)
			testkit.Alike(t, 2, got(run.Commit(t.Context(), train, Result{Attempt: 1}))(t).Attempt)
		})
	}
}

func TestAnOutageIsNotACacheMiss(t *testing.T) {
	s, server := s3Store(t)
	run, key := begin(t, s, "run"), tree.DigestOf(nil)
	manifest, _ := files{"big": large(1)}.put(t, run)
	testkit.Must(t, run.SaveCached(t.Context(), key, Result{Outputs: manifest}))
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.Contains(r.URL.Path, blobsDir) {
			buckettest.Refuse(w, r, http.StatusInternalServerError, "InternalError")
			return
		}
		next.ServeHTTP(w, r)
	})
	if _, err := run.Cached(bucket.WithRetryTimeout(t.Context(), 0), key); err == nil || IsMiss(err) {
		t.Errorf("got %v", err)
	}
}
