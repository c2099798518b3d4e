package post_test

import (
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/runner/post"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

const secretPath = "/T0/secret-token"

var patient = post.Patience{Request: time.Minute, Total: time.Minute, Pause: time.Millisecond}

// send returns the error's text, once it has checked that no error names the URL.
func send(t *testing.T, url string, patience post.Patience) string {
	t.Helper()
	discreet := func(err error) {
		for _, part := range []string{"secret-token", "127.0.0.1"} {
			if strings.Contains(err.Error(), part) {
				t.Errorf("the error has a part of the URL: %v", err)
			}
		}
	}
	err := post.Send(t.Context(), url, []byte(`{"a":1}`), patience, discreet)
	if err == nil {
		return ""
	}
	discreet(err)
	return err.Error()
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + secretPath
}

func TestAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		codes []int
		want  string
	}{
		"a success":         {[]int{204}, ""},
		"down, then up":     {[]int{503, 429, 408, 500, 200}, ""},
		"a wrong URL":       {[]int{404}, "the receiver answered 404 Not Found; check the URL"},
		"a redirect to GET": {[]int{302}, "the receiver answered 302 Found; redirects are not followed, so give the final URL"},
		"one that keeps it": {[]int{307}, "the receiver answered 307 Temporary Redirect; redirects are not followed, so give the final URL"},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			url := serve(t, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if got := r.Method + " " + r.URL.Path + " " + r.Header.Get("Content-Type") + " " + string(body); got != "POST "+secretPath+` application/json {"a":1}` {
					t.Errorf("request: %s", got)
					return
				}
				w.Header().Set("Location", "/login")
				w.WriteHeader(c.codes[min(int(requests.Add(1)), len(c.codes))-1])
				_, _ = io.WriteString(w, "cannot POST "+r.URL.Path)
			})
			testkit.Equal(t, c.want, send(t, url+"\n", patient))
			testkit.Equal(t, len(c.codes), int(requests.Load()))
		})
	}
}

func TestAReceiverThatNeverTakesItIsGivenUp(t *testing.T) {
	brief := post.Patience{Request: 20 * time.Millisecond, Total: 100 * time.Millisecond, Pause: time.Millisecond}
	slow := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	testkit.Contains(t, send(t, slow, brief), "did not answer in time; gave up after")

	once := post.Patience{Request: time.Minute, Total: time.Minute, Pause: time.Minute}
	testkit.Contains(t, send(t, serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), once), "connection", "gave up")

	busy := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	testkit.Contains(t, send(t, busy, patient), "429 Too Many Requests; gave up")
}

func TestMistakesInTheURLAreNotRetried(t *testing.T) {
	for _, url := range []string{"", "hooks" + secretPath, "file://" + secretPath, "https://" + secretPath, "http://a b" + secretPath} {
		testkit.Contains(t, send(t, url, patient), "the URL is not valid")
	}
	testkit.Contains(t, send(t, strings.Replace(serve(t, http.NotFound), "http:", "https:", 1), patient), "speaks only http://")
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	testkit.Contains(t, send(t, untrusted.URL+secretPath, patient), "certificate is not trusted")
}

func TestAnInterruptEndsThePause(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	err := post.Send(ctx, url, nil, post.Patience{Request: time.Minute, Total: time.Hour, Pause: 10 * time.Minute}, func(error) { cancel() })
	if !errors.Is(err, post.ErrInterrupted) {
		t.Errorf("got %v", err)
	}
}
