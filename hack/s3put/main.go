// Command s3put makes a bucket or uploads a file on the local cluster's S3, which may still be starting.
// It reads the variables of `hack/cluster env`, and no other credentials.
//
//	s3put BUCKET
//	s3put BUCKET/KEY FILE
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

const (
	patience = 2 * time.Minute
	pause    = 500 * time.Millisecond
	unsigned = "UNSIGNED-PAYLOAD"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "s3put:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	endpoint := os.Getenv("AWS_ENDPOINT_URL")
	if len(args) < 1 || len(args) > 2 || endpoint == "" {
		return errors.New("it takes BUCKET, or BUCKET/KEY FILE, and the variables of `hack/cluster env`")
	}
	var body *io.SectionReader
	if len(args) == 2 {
		file, err := os.Open(args[1])
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		body = io.NewSectionReader(file, 0, info.Size())
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(pause) {
		again, err := put(endpoint, args[0], body)
		if !again || time.Now().After(deadline) {
			return err
		}
	}
}

// put sends one request, which makes a bucket if there is no body. It reports whether another try may succeed.
func put(endpoint, path string, body *io.SectionReader) (again bool, err error) {
	request, err := http.NewRequest(http.MethodPut, endpoint, nil)
	if err != nil {
		return false, err
	}
	// S3 checks the signature against its own escaping, which covers more characters than Go's.
	request.URL.Path, request.URL.RawPath = "/"+path, httpbinding.EscapePath("/"+path, false)
	if body != nil && body.Size() > 0 {
		request.Body, request.ContentLength = io.NopCloser(io.NewSectionReader(body, 0, body.Size())), body.Size()
	}
	request.Header.Set("X-Amz-Content-Sha256", unsigned)
	keys := aws.Credentials{AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY")}
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	if err := signer.SignHTTP(context.Background(), keys, request, unsigned, "s3", os.Getenv("AWS_REGION"), time.Now()); err != nil {
		return false, err
	}
	client := http.Client{Transport: &http.Transport{ResponseHeaderTimeout: patience}}
	response, err := client.Do(request)
	if err != nil {
		return true, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK || body == nil && response.StatusCode == http.StatusConflict {
		return false, nil // A conflict means that the bucket is there.
	}
	said, _ := io.ReadAll(io.LimitReader(response.Body, 1000))
	return response.StatusCode >= http.StatusInternalServerError, fmt.Errorf("%s: %s: %s", request.URL, response.Status, said)
}
