package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// serve answers with the given statuses in turn, and passes on each request's path and body.
func serve(t *testing.T, statuses ...int) chan string {
	requests := make(chan string, len(statuses))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Contains(t, r.Header.Get("Authorization"), "Credential=id/", "/here/s3/", "host;x-amz-content-sha256;")
		body, _ := io.ReadAll(r.Body)
		status := statuses[len(requests)]
		requests <- r.Method + " " + r.RequestURI + " " + string(body)
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "id")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	t.Setenv("AWS_REGION", "here")
	return requests
}

func TestAFileIsSentWholeAgainWhileS3Starts(t *testing.T) {
	requests, file := serve(t, 503, 200), filepath.Join(t.TempDir(), "file")
	testkit.Must(t, os.WriteFile(file, []byte("data"), 0o600))
	testkit.Must(t, run([]string{"test/a b?$(c)", file}))
	const want = "PUT /test/a%20b%3F%24%28c%29 data"
	testkit.Equal(t, []string{want, want}, []string{<-requests, <-requests})
}

func TestABucketMayBeThereAlready(t *testing.T) {
	requests := serve(t, 409)
	testkit.Must(t, run([]string{"test"}))
	testkit.Equal(t, "PUT /test ", <-requests)
}

func TestARefusalIsFinal(t *testing.T) {
	requests := serve(t, 403, 200)
	if err := run([]string{"test"}); err == nil || len(requests) != 1 {
		t.Errorf("after %d requests: %v", len(requests), err)
	}
}
