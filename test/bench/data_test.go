//go:build bench

package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/roiergasias/roiergasias/internal/runner/protocol"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func BenchmarkOneLargeFile(b *testing.B) {
	sizes := []int{1 << 30}
	c := measure(b, "One file of 1 GiB, up and down", 3, passOnByRunner(b, sizes), passOnByRclone(b, sizes))
	c.ratio("runner", "rclone", "s", 1.2)
	c.limit("runner", "MiB", 128)
}

func BenchmarkManySmallFiles(b *testing.B) {
	sizes := sameSizes(10_000, 4<<10)
	// More transfers at once, and no request that a copy can do without.
	tuned := passOnByRclone(b, sizes, "--transfers=32", "--checkers=32", "--s3-no-check-bucket", "--s3-no-head", "--use-server-modtime", "--fast-list")
	tuned.name = "rclone, tuned"
	c := measure(b, "10,000 files of 4 KiB, up and down", 1, passOnByRunner(b, sizes), passOnByRclone(b, sizes), tuned)
	c.ratio("runner", "rclone", "s", 0.25)
	c.ratio("runner", tuned.name, "s", noTarget)
}

func BenchmarkOutputsAlreadyStored(b *testing.B) {
	sizes := append(sameSizes(1000, 4<<10), 64<<20)
	passOn := func(name string, earlierRuns int) arm {
		return arm{name, func() figures {
			place := newS3Place(b)
			defer place.empty()
			var counted figures
			data := newDataSet(sizes)
			for run := range earlierRuns + 1 {
				counted = place.count(func(endpoint string) {
					p := newPodRoot(b, place, endpoint)
					defer p.remove()
					data.write(b, p.outside())
					p.run(fmt.Sprint("run-", run), nil, giveData)
				})
			}
			p := newPodRoot(b, place, place.endpoint)
			defer p.remove()
			uid := fmt.Sprint("run-", earlierRuns)
			p.run(uid, gaveData(uid), takeData)
			data.check(b, p.outside())
			return counted
		}}
	}
	c := measure(b, "Outputs that the store holds", 2, passOn("first time", 0), passOn("second time", 1))
	if c.median("first time", "bytes of files") < 64<<20 {
		b.Fatal("the count missed the first upload")
	}
	c.limit("second time", "bytes of files", 0)
	c.ratio("second time", "first time", "bytes in all", noTarget)
}

// Moving a directory takes no time, so all that these steps take is the runner's.
var (
	giveData = protocol.Step{Name: "give", Script: "busybox mv /data data", Outputs: []string{"data"}}
	takeData = protocol.Step{Name: "take", Script: "busybox mv data /data"}
)

func gaveData(uid string) []protocol.Ancestor {
	return []protocol.Ancestor{{Name: giveData.Name, Run: uid, Outputs: true}}
}

func passOnByRunner(b *testing.B, sizes []int) arm {
	return arm{"runner", func() figures {
		place, data := newS3Place(b), newDataSet(sizes)
		defer place.empty()
		from, to := newPodRoot(b, place, place.endpoint), newPodRoot(b, place, place.endpoint)
		defer from.remove()
		defer to.remove()
		data.write(b, from.outside())
		up := from.run("run", nil, giveData)
		down := to.run("run", gaveData("run"), takeData)
		data.check(b, to.outside())
		return upAndDown(up, down)
	}}
}

func passOnByRclone(b *testing.B, sizes []int, flags ...string) arm {
	return arm{"rclone", func() figures {
		place, data, dir := newS3Place(b), newDataSet(sizes), b.TempDir()
		defer place.empty()
		defer os.RemoveAll(dir)
		rclone := func(from, to string) figures {
			cmd := exec.Command(program(b, "rclone"), append([]string{"copy", from, to}, flags...)...)
			cmd.Env = []string{
				"HOME=" + dir, "RCLONE_CONFIG=" + os.DevNull, "RCLONE_S3_PROVIDER=SeaweedFS", "RCLONE_S3_ENDPOINT=" + place.endpoint,
				"RCLONE_S3_ACCESS_KEY_ID=" + place.id, "RCLONE_S3_SECRET_ACCESS_KEY=" + place.secret,
			}
			return timeProcess(b, cmd)
		}
		data.write(b, dir+"/from")
		up := rclone(dir+"/from", ":s3:"+place.path)
		down := rclone(":s3:"+place.path, dir+"/to")
		data.check(b, dir+"/to")
		return upAndDown(up, down)
	}}
}

func upAndDown(up, down figures) figures {
	return figures{
		"s": up["s"] + down["s"], "s up": up["s"], "s down": down["s"],
		"s of CPU": up["s of CPU"] + down["s of CPU"], "MiB": max(up["MiB"], down["MiB"]),
	}
}

// podRoot is a directory laid out as a pod's container is, with busybox for its image.
type podRoot struct {
	b        *testing.B
	dir      string
	place    s3Place
	endpoint string
}

func newPodRoot(b *testing.B, place s3Place, endpoint string) podRoot {
	p := podRoot{b, b.TempDir(), place, endpoint}
	for _, dir := range []string{protocol.BinDir, protocol.ConfigDir, protocol.ScratchDir, "/bin", "/dev"} {
		testkit.Must(b, os.MkdirAll(p.dir+dir, 0o777))
	}
	busybox, err := exec.LookPath("busybox") // The test cluster installs a static one.
	testkit.Must(b, err)
	testkit.Must(b, exec.Command("cp", busybox, p.dir+"/bin/busybox").Run())
	testkit.Must(b, os.Symlink("busybox", p.dir+"/bin/sh"))
	testkit.Must(b, os.WriteFile(p.dir+os.DevNull, nil, 0o666))
	testkit.Must(b, exec.Command(program(b, "runner"), "install", p.dir+protocol.BinDir).Run())
	return p
}

// outside is where the data lie before giveData, and after takeData.
func (p podRoot) outside() string { return filepath.Join(p.dir, "data") }

func (p podRoot) remove() { testkit.Must(p.b, os.RemoveAll(p.dir)) }

func (p podRoot) run(uid string, ancestors []protocol.Ancestor, steps ...protocol.Step) figures {
	work := protocol.Work{Run: protocol.Run{UID: uid}, StoreURL: "s3://" + p.place.path, Ancestors: ancestors, Steps: steps}
	testkit.Must(p.b, os.WriteFile(p.dir+protocol.WorkPath, []byte(work.Encode()), 0o666))
	cmd := &exec.Cmd{
		Path: protocol.RunnerPath, Args: []string{protocol.RunnerPath, "run", protocol.WorkPath},
		Dir: "/", Env: []string{"PATH=/bin"}, SysProcAttr: &syscall.SysProcAttr{Chroot: p.dir},
	}
	for name, value := range p.place.credentials(p.endpoint) {
		cmd.Env = append(cmd.Env, protocol.StoreEnvPrefix+name+"="+value)
	}
	return timeProcess(p.b, cmd)
}

// s3Place is a new prefix in the test cluster's bucket.
type s3Place struct {
	b                          *testing.B
	path, endpoint, id, secret string
}

// newS3Place keeps the cases off a cluster or a bucket of the user's own.
func newS3Place(b *testing.B) s3Place {
	p := s3Place{
		b, "test/bench-" + strings.ToLower(rand.Text()),
		os.Getenv("AWS_ENDPOINT_URL"), os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"),
	}
	if !strings.HasPrefix(p.endpoint, "http://127.0.0.1:") || p.id != "testcluster" {
		b.Fatal("the variables of `hack/testcluster env` are not set")
	}
	return p
}

func (p s3Place) credentials(endpoint string) bucket.Credentials {
	return bucket.Credentials{"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": p.id, "AWS_SECRET_ACCESS_KEY": p.secret}
}

func (p s3Place) empty() {
	ctx := context.Background()
	objects, err := bucket.Open(ctx, "s3://"+p.path, p.credentials(p.endpoint))
	testkit.Must(p.b, err)
	defer objects.Close()
	var group errgroup.Group
	group.SetLimit(16)
	for list := objects.List(nil); ; {
		object, err := list.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		testkit.Must(p.b, err)
		group.Go(func() error { return objects.Remove(ctx, object.Key) })
	}
	testkit.Must(p.b, group.Wait())
}

// count calls use with the endpoint of a proxy, and returns what went through that to S3.
func (p s3Place) count(use func(endpoint string)) figures {
	target, err := url.Parse(p.endpoint)
	testkit.Must(p.b, err)
	var mu sync.Mutex
	counted := figures{"bytes of files": 0}
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength < 0 {
			p.b.Errorf("a request for %s has no length to count", r.URL.Path)
		}
		mu.Lock()
		counted["requests"]++
		counted["bytes in all"] += float64(r.ContentLength)
		if strings.Contains(r.URL.Path, "/v1/blobs/") || strings.Contains(r.URL.Path, "/v1/packs/") {
			counted["bytes of files"] += float64(r.ContentLength)
		}
		mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	use(proxy.URL)
	return counted
}
