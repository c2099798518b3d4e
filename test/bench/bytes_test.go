//go:build bench

package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// BenchmarkCachedDownload counts what a pod receives from a bucket for a cached step with a download.
func BenchmarkCachedDownload(b *testing.B) {
	const size, unit = 1 << 30, "bytes of the data"
	place, dir := newS3Place(b), b.TempDir()
	defer place.empty()
	newDataSet([]int{size}).write(b, dir+"/data")
	source := "s3://" + place.path + "/data"
	_, err := transfer.Upload(b.Context(), dir, "data", source, transfer.Options{Credentials: place.credentials(place.endpoint)})
	testkit.Must(b, err)
	testkit.Must(b, os.RemoveAll(dir))

	var received, requests atomic.Int64
	target, err := url.Parse(place.endpoint)
	testkit.Must(b, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ModifyResponse = func(reply *http.Response) error {
		if requests.Add(1); reply.Request.Method == http.MethodGet && strings.Contains(reply.Request.URL.Path, "/data/") {
			received.Add(reply.ContentLength)
		}
		return nil
	}
	proxy := httptest.NewServer(forward)
	defer proxy.Close()

	c := newComparison(b, "A cached step that downloads 1 GiB")
	for _, kind := range [][2]string{{"object", "/00/00000"}, {"prefix", "/"}} {
		first, hit := kind[0]+", first run", kind[0]+", cache hit"
		step := protocol.Step{Name: "a", Cache: true, Script: ": " + kind[0], Download: []protocol.Transfer{{URL: source + kind[1], Path: "data"}}}
		for _, name := range []string{first, hit} {
			p := newPodRoot(b, place, proxy.URL)
			c.add(name, "s of CPU", p.run(name, nil, step)["s of CPU"])
			c.add(name, unit, float64(received.Swap(0)))
			c.add(name, "requests", float64(requests.Swap(0)))
			p.remove()
		}
		if c.median(first, unit) < size {
			b.Fatal("the count missed the first download")
		}
		c.limit(hit, unit, 0)
	}
	c.print()
}

// BenchmarkLaptopSweepOverData counts the bytes that the CLI and its scripts write. TMPDIR must be on a disk.
func BenchmarkLaptopSweepOverData(b *testing.B) {
	const size, unit = 2 << 30, "MiB written"
	script := fmt.Sprintf("head -c %d /dev/urandom > data", size)
	written := func(dir, name string, args ...string) figures {
		defer os.RemoveAll(dir)
		cmd := exec.Command(name, args...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir()}
		cpu := timeProcess(b, cmd)["s of CPU"]
		bytes := 512 * cmd.ProcessState.SysUsage().(*syscall.Rusage).Oublock
		if bytes < size {
			b.Fatal("this file system does not count what is written")
		}
		return figures{unit: float64(bytes) / (1 << 20), "s of CPU": cpu}
	}
	alone := arm{"the data alone", func() figures { return written(b.TempDir(), "sh", "-c", script) }}
	sweep := arm{"roiergasias", func() figures {
		dir := newLaptopProject(b, fmt.Sprintf(`    - {name: prepare, run: '%s', outputs: [data]}
    - {name: train, run: test -s data, matrix: {i: [%s]}}
  finally: [{name: tell, run: test -s data}]
  parallelism: 4
`, script, numbered(10, "#, ")))
		return written(dir, program(b, "roiergasias"), "run", "workflow.yaml")
	}}
	measure(b, "2 GiB through a sweep of 10 and finally", 1, sweep, alone).ratio(sweep.name, alone.name, unit, 7)
}
