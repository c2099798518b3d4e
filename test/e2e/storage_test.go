//go:build e2e

package e2e

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestAClaimServesAsTheStore(t *testing.T) {
	p := cluster(t)
	p.apply(fmt.Sprintf(`
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /mnt/%[1]s, type: DirectoryOrCreate}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: node.roiergasias, operator: In, values: [node1]}]}]}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: runs}
spec: {volumeName: %[1]s, storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, p.namespace))
	t.Cleanup(func() {
		testkit.Must(t, kube.Delete(context.WithoutCancel(t.Context()), &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: p.namespace}}))
	})
	p.workflow(`
store: {claimName: runs}
steps:
  - {name: one, cache: true, run: echo kept > data, outputs: [data]}
  - {name: two, isolate: true, run: 'echo "data=$(cat data)" >> "$ROI_VALUES"'}`)
	wantSummary(t, p.succeed().status(), "Succeeded\none Succeeded\ntwo Succeeded data=kept")
	again := p.succeed()
	wantSummary(t, again.status(), "Succeeded\none Succeeded Cached\ntwo Succeeded data=kept")
	testkit.Equal(t, 1, len(p.pods(again.name))) // A look found the hit.
	wantText(t, p.spawn("roiergasias", "fetch", again.name, "one", "-n", p.namespace).wait(1), "needs a URL store")
	wantText(t, p.spawn("roiergasias", "debug", again.name, "two", "-n", p.namespace).wait(1), "add --pod")
	wantText(t, p.exec("roiergasias", "debug", again.name, "two", "--pod", "-n", p.namespace, "--", "cat", "data"), "\nkept\n")
}

func TestCodePast900KiBGoesThroughTheStore(t *testing.T) {
	p := cluster(t)
	noise := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	p.write("weights.bin", string(noise))
	const steps = `steps: [{name: read, run: sha256sum weights.bin}]`

	p.workflow("store: {claimName: runs}\n" + steps)
	wantText(t, p.start().wait(2), "900 KiB", "weights.bin")
	p.workflow(steps)
	wantText(t, p.succeed().output(), fmt.Sprintf("%x", sha256.Sum256(noise)))
}

func TestAFileLargerThanThePodsMemoryIsStreamed(t *testing.T) {
	p := cluster(t)
	p.workflow(`
resources: {limits: {memory: 128Mi}}
steps:
  - name: write
    node: node1
    run: head -c 200000000 /dev/urandom > large; md5sum large > sum
    outputs: [large, sum]
    upload: [{path: large, url: "OUT/large"}]
  - name: read
    node: node2
    download: [{url: "OUT/large", path: copy}]
    run: md5sum -c sum; cmp large copy; echo "bytes=$(stat -c %s copy)" >> "$ROI_VALUES"`)
	wantSummary(t, p.succeed().status(), "Succeeded\nwrite Succeeded\nread Succeeded bytes=200000000")
}

func TestAPodThatOutgrowsItsDiskFailsSaysSoAndLosesNothing(t *testing.T) {
	p := cluster(t)
	p.workflow(`
steps:
  - {name: first, run: echo kept > trail, outputs: [trail]}
  - {name: fill, run: "head -c 100000000 /dev/zero > f; sleep 600", resources: {limits: {ephemeral-storage: 80Mi}}}`)
	r := p.start()
	wantText(t, r.wait(1), "step fill failed", "storage", "80Mi")
	p.cli("fetch", r.name, "first", "-o", "fetched")
	wantText(t, p.exec("cat", "fetched/trail"), "kept")
}

func TestAWrongStoreFailsAtOnceAndSaysWhy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ url, secretKey, want string }{
		"credentials": {"s3://test/never", "hunter2", "credentials are wrong"},
		"scheme":      {"azblob://test/never", "", "AZURE_STORAGE_ACCOUNT"},
	} {
		t.Run(name, func(t *testing.T) {
			p := cluster(t)
			p.kubectl("patch", "secret", "s3-credentials", "-p", `{"stringData": {"AWS_SECRET_ACCESS_KEY": "`+c.secretKey+`"}}`)
			p.workflow(`store: {url: "` + c.url + `", secretName: s3-credentials}` + "\nsteps: [{name: train, run: 'true'}]")
			p.kubectl("apply", "-f", "workflow.yaml")
			message := p.finalStatus("flow").Message
			wantText(t, message, c.url, c.want)
			if strings.Contains(message+p.logs("flow"), "hunter2") {
				t.Errorf("the secret key shows: %s", message)
			}
		})
	}
}
