// Package post sends a notice to its receiver. The URL is a secret, so no error has any part of it,
// or of the receiver's answer, which may repeat it.
package post

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/roiergasias/roiergasias/internal/text/units"
)

// Patience bounds the time that a receiver gets.
type Patience struct {
	// Request is for one try, and Total for all of them.
	Request, Total time.Duration
	// Pause follows the first try. It doubles after each, up to maxPause.
	Pause time.Duration
}

const maxPause = 30 * time.Second

// ErrInterrupted means that the context ended first.
var ErrInterrupted = errors.New("sending was interrupted")

// passing is a failure that another try may not have.
type passing struct {
	error
	// wait is how long the receiver asked us to wait.
	wait time.Duration
}

// Send POSTs JSON until the receiver answers with a success, refuses it for good, or has used up its time.
// It calls retrying with the cause before each pause.
func Send(ctx context.Context, address string, body []byte, patience Patience, retrying func(cause error)) error {
	address = strings.TrimSpace(address) // A Secret made from a file ends with a newline.
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("the URL is not valid; it must start with https:// or http://")
	}
	start := time.Now()
	for pause := patience.Pause; ; pause = min(2*pause, maxPause) {
		err := try(ctx, address, body, min(patience.Request, patience.Total-time.Since(start)))
		if err != nil && ctx.Err() != nil {
			return ErrInterrupted
		}
		cause, again := errors.AsType[passing](err)
		if !again {
			return err
		}
		wait := max(pause, cause.wait)
		if time.Since(start)+wait+patience.Pause >= patience.Total {
			return fmt.Errorf("%w; gave up after %s", err, units.Duration(time.Since(start)))
		}
		retrying(err)
		select {
		case <-ctx.Done():
			return ErrInterrupted
		case <-time.After(wait):
		}
	}
}

// client follows no redirect. Most would turn the POST into a GET, whose success proves nothing.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func try(ctx context.Context, address string, body []byte, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "roiergasias")
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return unreached(err)
	}
	defer response.Body.Close()
	code := response.StatusCode
	answer := errors.New(strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", code, http.StatusText(code))))
	switch {
	case code >= 200 && code < 300:
		return nil
	case code >= 300 && code < 400:
		return fmt.Errorf("%w; redirects are not followed, so give the final URL", answer)
	case code >= 500, code == http.StatusTooManyRequests, code == http.StatusRequestTimeout:
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // Without a number, the usual pause applies.
		return passing{answer, time.Duration(seconds) * time.Second}
	}
	return fmt.Errorf("%w; check the URL", answer)
}

// unreached words an error anew, because Go's own texts name the URL or its host.
func unreached(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the receiver's certificate is not trusted, has expired, or is for another host")
	}
	cause := "the connection to the receiver failed"
	network, _ := errors.AsType[net.Error](err)
	errno, isErrno := errors.AsType[syscall.Errno](err)
	switch _, dns := errors.AsType[*net.DNSError](err); {
	case errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("the URL starts with https://, and the receiver speaks only http://")
	case dns:
		cause = "the receiver's host name was not found"
	case network != nil && network.Timeout():
		cause = "the receiver did not answer in time"
	case isErrno:
		cause += ": " + errno.Error()
	case errors.Is(err, io.EOF):
		cause = "the receiver closed the connection without an answer"
	}
	return passing{error: errors.New(cause)}
}
