package bucket_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/storage/bucket/buckettest"
)

// twoParts is the least that goes up in parts.
var twoParts = bytes.Repeat([]byte("x"), 8<<20+1)

func completes(r *http.Request) bool {
	return r.Method == http.MethodPost && r.URL.Query().Has("uploadId")
}

func errorUnder200(code string) buckettest.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		buckettest.Refuse(w, r, http.StatusOK, code)
	}
}

func TestAnUploadInPartsCountsOnlyOnceItIsConfirmed(t *testing.T) {
	for name, c := range map[string]struct {
		// reply answers the first so many requests to complete the upload.
		reply buckettest.Interceptor
		times int32
		want  string
	}{
		"a passing error under 200": {errorUnder200("InternalError"), 2, ""},
		"a lasting error under 200": {errorUnder200("InvalidPart"), 100, "refused the request (HTTP 500 InvalidPart)"},
		"a denial under 200":        {errorUnder200("AccessDenied"), 100, "access denied"},
		"only 200 and spaces": {func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			_, _ = io.WriteString(w, "  ")
		}, 1, ""},
		"the reply is lost": {func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
			server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}, 1, ""},
		"every upload is dropped": {func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			buckettest.Refuse(w, r, http.StatusNotFound, "NoSuchUpload")
		}, 100, "dropped the unfinished upload"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s3 := buckettest.StartS3(t)
			var tries atomic.Int32
			s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				for name := range r.Header {
					if strings.Contains(name, "Checksum") || name == "X-Amz-Trailer" {
						t.Errorf("%s %s has the header %s", r.Method, r.URL, name)
					}
				}
				if completes(r) && tries.Add(1) <= c.times {
					c.reply(w, r, server)
					return
				}
				server.ServeHTTP(w, r)
			})
			b := open(t, "s3://test", s3.Credentials)
			err := put(bucket.WithRetryTimeout(t.Context(), 5*time.Second), b, "a", twoParts)
			if c.want != "" {
				if err == nil || !strings.Contains(err.Error(), c.want) || tries.Load() > 2 {
					t.Errorf("got %v after %d tries, want %q at once", err, tries.Load(), c.want)
				}
			} else if attrs, statErr := b.Stat(t.Context(), "a"); err != nil || statErr != nil || attrs.Size != int64(len(twoParts)) {
				t.Errorf("got %v, and then %+v, %v", err, attrs, statErr)
			}
		})
	}
}

func TestPartsAreDroppedThoughTheServiceThrottles(t *testing.T) {
	s3 := buckettest.StartS3(t)
	var aborts atomic.Int32
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch {
		case r.Method == http.MethodPut:
			buckettest.Refuse(w, r, http.StatusBadRequest, "EntityTooLarge")
		case r.Method == http.MethodDelete && aborts.Add(1) <= 2:
			buckettest.Refuse(w, r, http.StatusServiceUnavailable, "SlowDown")
		default:
			server.ServeHTTP(w, r)
		}
	})
	if err := put(t.Context(), open(t, "s3://test", s3.Credentials), "a", twoParts); err == nil || aborts.Load() != 3 {
		t.Errorf("got %v, and %d requests to abort", err, aborts.Load())
	}
}

func TestAConditionalWriteOutlastsAConflict(t *testing.T) {
	s3 := buckettest.StartS3(t)
	var tries atomic.Int32
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if tries.Add(1) == 1 {
			buckettest.Refuse(w, r, http.StatusConflict, "ConditionalRequestConflict")
			return
		}
		server.ServeHTTP(w, r)
	})
	b := open(t, "s3://test", s3.Credentials)
	first, second := b.Create(t.Context(), "a", "text/plain", []byte("1")), b.Create(t.Context(), "a", "text/plain", []byte("2"))
	if got, _ := b.ReadAll(t.Context(), "a"); first != nil || !errors.Is(second, bucket.ErrExists) || string(got) != "1" {
		t.Errorf("got %v and %v, and the object holds %q", first, second, got)
	}
}

func TestAMissingObjectIsToldFromAForbiddenOne(t *testing.T) {
	s3 := buckettest.StartS3(t)
	b := open(t, "s3://test/p", s3.Credentials)
	if err := put(t.Context(), b, "ab", nil); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		key        string
		status     int
		code, want string
		mayList    bool
	}{
		{"a", 403, "AccessDenied", "no such object", true},
		{"b", 403, "AccessDenied", "no such object", true},
		{"ab", 403, "AccessDenied", "access denied", true},
		{"a", 403, "AccessDenied", "without s3:ListBucket", false},
		{"a", 400, "ExpiredToken", "have expired", false},
	} {
		s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if c.mayList && r.URL.Query().Has("prefix") {
				server.ServeHTTP(w, r)
				return
			}
			buckettest.Refuse(w, r, c.status, c.code)
		})
		_, getErr := b.Get(t.Context(), c.key, 0, -1)
		_, statErr := b.Stat(t.Context(), c.key)
		for _, err := range []error{getErr, statErr} {
			if err == nil || !strings.Contains(err.Error(), c.want) || bucket.IsNotFound(err) != (c.want == "no such object") {
				t.Errorf("%+v: got %v", c, err)
			}
		}
	}
}

func TestAnObjectThatWasMissingAMomentAgoIsNotForbidden(t *testing.T) {
	s3 := buckettest.StartS3(t)
	b := open(t, "s3://test/p", s3.Credentials)
	if err := put(t.Context(), b, "a", nil); err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int32
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if requests.Add(1) == 1 {
			buckettest.Refuse(w, r, http.StatusForbidden, "AccessDenied")
		} else {
			server.ServeHTTP(w, r)
		}
	})
	if _, err := b.Stat(t.Context(), "a"); err != nil {
		t.Error(err)
	}
}

func TestRemovingTakesOneRequest(t *testing.T) {
	s3 := buckettest.StartS3(t)
	b := open(t, "s3://test/p", s3.Credentials)
	if err := put(t.Context(), b, "a", nil); err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int32
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		requests.Add(1)
		server.ServeHTTP(w, r)
	})
	if err := errors.Join(b.Remove(t.Context(), "a"), b.Remove(t.Context(), "a")); err != nil || requests.Load() != 2 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
	if _, err := b.Stat(t.Context(), "a"); !bucket.IsNotFound(err) {
		t.Errorf("afterwards: %v", err)
	}
}

func TestCredentialsAreRenewedBeforeTheyExpire(t *testing.T) {
	isolate(t)
	s3, dir := buckettest.StartS3(t), t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	issue := func(id string, life time.Duration) {
		write("issued", fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": "s", "Expiration": %q}`,
			id, time.Now().Add(life).Format(time.RFC3339)))
	}
	write("config", "[default]\ncredential_process = cat "+dir+"/issued\n")
	t.Setenv("AWS_CONFIG_FILE", dir+"/config")
	s3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !strings.Contains(r.Header.Get("Authorization"), "=fresh/") {
			buckettest.Refuse(w, r, http.StatusBadRequest, "ExpiredToken")
			return
		}
		server.ServeHTTP(w, r)
	})
	creds := maps.Clone(s3.Credentials)
	delete(creds, "AWS_ACCESS_KEY_ID")
	delete(creds, "AWS_SECRET_ACCESS_KEY")
	issue("stale", time.Minute)
	b := open(t, "s3://test", creds)
	issue("fresh", time.Hour)
	if err := put(t.Context(), b, "a", nil); err != nil {
		t.Error(err)
	}
}
