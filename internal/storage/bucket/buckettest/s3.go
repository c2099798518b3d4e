// Package buckettest gives tests an S3 server in memory, whose requests they can fail or watch.
package buckettest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
)

// Interceptor answers a request, or passes it to the server proper.
type Interceptor func(w http.ResponseWriter, r *http.Request, server http.Handler)

// front is what all our servers have before the server proper.
type front struct {
	interceptor atomic.Pointer[Interceptor]
}

// serve runs handler until the test ends, and returns its address.
func (f *front) serve(tb testing.TB, handler http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := f.interceptor.Load(); intercept != nil && *intercept != nil {
			(*intercept)(w, r, handler)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	tb.Cleanup(server.Close)
	return server.URL
}

// Intercept sends every later request through i; nil ends that.
func (f *front) Intercept(i Interceptor) { f.interceptor.Store(&i) }

// S3 is a server with one empty bucket, s3://test.
type S3 struct {
	// Credentials lead to this server. It does not check them.
	Credentials bucket.Credentials
	front
}

// StartS3 runs a server until the test ends.
func StartS3(tb testing.TB) *S3 {
	tb.Helper()
	backend := s3mem.New()
	if err := backend.CreateBucket("test"); err != nil {
		tb.Fatal(err)
	}
	s := &S3{}
	address := s.serve(tb, gofakes3.New(unversioned{backend}).Server())
	s.Credentials = bucket.Credentials{
		"AWS_ACCESS_KEY_ID": "test-id", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_ENDPOINT_URL": address,
	}
	return s
}

// unversioned gives no version id to HEAD, as S3 does for a bucket without versions. The backend hides it only from GET.
type unversioned struct{ *s3mem.Backend }

func (b unversioned) HeadObject(bucketName, key string) (*gofakes3.Object, error) {
	object, err := b.Backend.HeadObject(bucketName, key)
	if err == nil {
		object.VersionID = ""
	}
	return object, err
}

// Refuse answers a request with one of S3's errors.
func Refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>refused for test-id</Message></Error>", code)
}
