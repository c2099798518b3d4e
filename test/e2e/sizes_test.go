//go:build e2e

package e2e

import (
	"encoding/xml"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

func TestAScriptPast128KiBRuns(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow("steps:\n  - name: long\n    run: |\n" + strings.Repeat("      n=$((n + 1))\n", 20_000) + `      echo "n=$n" >> "$ROI_VALUES"`)
		wantSummary(t, p.succeed().status(), "Succeeded\nlong Succeeded n=20000")
	})
}

// Every pod copies it, and one call of a template in a library can add half as much again.
func TestTheRunnerStaysSmall(t *testing.T) {
	p := cluster(t)
	p.workflow(`steps: [{name: weigh, run: 'echo "bytes=$(stat -c %s ` + protocol.RunnerPath + `)" >> "$ROI_VALUES"'}]`)
	size, err := strconv.Atoi(p.succeed().step("weigh").Values["bytes"])
	if err != nil || size > 30e6 {
		t.Errorf("the runner has %d bytes (%v); see its build tags in the Dockerfile", size, err)
	}
}

// With eight containers, the kubelet cuts each one's termination message to 1.5 KiB.
func TestSidecarsThatShrinkTheReportCutNoValue(t *testing.T) {
	p := cluster(t)
	containers := []byte("{name: main}")
	for i := range 6 {
		containers = fmt.Appendf(containers, `, {name: side-%d, image: "%s", command: ["true"]}`, i, busybox)
	}
	const read = `{name: read, run: 'v=${{ steps.write.v }}; echo "length ${#v}"'`
	write := `steps:
  - name: write
    run: printf 'v=x%01899d\n' 0 >> "$ROI_VALUES"
    jobTemplate: {spec: {template: {spec: {containers: [` + string(containers) + `]}}}}
  - `
	p.workflow(write + read + "}")
	wantText(t, p.succeed().output(), "length 1900")

	// A condition's value cannot come from the store.
	p.workflow(write + read + `, when: 'steps.write.v != ""'}`)
	r := p.start()
	wantText(t, r.wait(1), "write", "12 KiB")
	if phase := r.step("read").Phase; phase != v1alpha1.Skipped {
		t.Errorf("the step that reads it is %s", phase)
	}
}

// repeating is an endless text. With a length that is prime, no misplaced part of it looks right.
type repeating []byte

func (r repeating) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		n += copy(p[n:], r[(offset+int64(n))%int64(len(r)):])
	}
	return n, nil
}

// hugeS3 serves one object and takes it back, under S3's limits on an upload. It keeps no bytes:
// a part's ETag is its size and checksum.
type hugeS3 struct {
	*testing.T
	object   *io.SectionReader
	received atomic.Int64
}

func checksum(r io.Reader) (size int64, sum uint32) {
	hash := crc32.NewIEEE()
	size, _ = io.Copy(hash, r)
	return size, hash.Sum32()
}

func (s *hugeS3) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch query := r.URL.Query(); {
	case r.Method == http.MethodGet, r.Method == http.MethodHead:
		w.Header().Set("ETag", `"huge"`)
		http.ServeContent(w, r, "", time.Unix(1, 0), io.NewSectionReader(s.object, 0, s.object.Size()))
	case r.ContentLength > 5<<30:
		http.Error(w, "<Error><Code>EntityTooLarge</Code></Error>", http.StatusBadRequest)
	case query.Has("uploads"):
		fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case query.Has("partNumber"):
		size, sum := checksum(r.Body)
		w.Header().Set("ETag", fmt.Sprint(size, " ", sum))
	case r.Method == http.MethodPost:
		s.complete(r.Body)
		fmt.Fprint(w, "<CompleteMultipartUploadResult><ETag>whole</ETag></CompleteMultipartUploadResult>")
	}
}

func (s *hugeS3) complete(body io.Reader) {
	var upload struct{ Part []struct{ ETag string } }
	if err := xml.NewDecoder(body).Decode(&upload); err != nil || len(upload.Part) > 10_000 {
		s.Errorf("%d parts: %v", len(upload.Part), err)
	}
	var offset, size int64
	for i, part := range upload.Part {
		var got uint32
		_, err := fmt.Sscan(part.ETag, &size, &got)
		if _, want := checksum(io.NewSectionReader(s.object, offset, size)); err != nil || got != want || size < 5<<20 && i < len(upload.Part)-1 {
			s.Errorf("part %d, of %d bytes at %d, is wrong or too small: %v", i+1, size, offset, err)
		}
		offset += size
	}
	s.received.Store(offset)
}

func TestAnObjectPast5GiBGoesThereAndBackInLittleMemory(t *testing.T) {
	p := laptop(t)
	const size = 5<<30 + 1
	noise := make(repeating, 1_000_003)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	s3 := &hugeS3{T: t, object: io.NewSectionReader(noise, 0, size)}
	server := httptest.NewServer(s3)
	defer server.Close()
	p.workflow(`
env: {AWS_ENDPOINT_URL: "` + server.URL + `", AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret}
steps:
  - {name: copy, download: [{url: "s3://huge/in", path: f}], run: "true", upload: [{path: f, url: "s3://huge/out"}]}`)
	p.exec("sh", "-ec", "ulimit -d 524288; GOMAXPROCS=2 exec roiergasias run")
	if got := s3.received.Load(); got != size {
		t.Errorf("%d bytes came back, of %d", got, size)
	}
}
