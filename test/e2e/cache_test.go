//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// Each script says that it runs in words that its text does not hold.
var ranLine = regexp.MustCompile(`ran:(\w+)`)

func wantRan(t *testing.T, output string, want ...string) {
	t.Helper()
	var got []string
	for _, match := range ranLine.FindAllStringSubmatch(output, -1) {
		got = append(got, match[1])
	}
	if !slices.Equal(got, want) {
		t.Errorf("the scripts %q ran; want %q:\n%s", got, want, output)
	}
}

func TestTheCacheGoesByContent(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`
steps:
  - {name: clean, cache: true, inputs: [raw.txt], run: 'printf "ran:%s\n" clean; sort -ru raw.txt > data', outputs: [data]}
  - name: train
    cache: true
    inputs: [data]
    run: printf 'ran:%s\n' train; tr a-z A-Z < data > model
    outputs: [model]
    upload: [{path: model, url: "OUT/${{ run.name }}"}]`)
		p.write("raw.txt", "b\na\nb\n")
		wantRan(t, p.succeed().output(), "clean", "train")

		testkit.Must(t, os.Chtimes(filepath.Join(p.dir, "raw.txt"), time.Time{}, time.Now().Add(-time.Hour)))
		p.write("notes.txt", "read by no step")
		touched := p.succeed()
		wantRan(t, touched.output())
		wantSummary(t, touched.status(), "Succeeded\nclean Succeeded Cached\ntrain Succeeded Cached")
		wantText(t, p.uploaded()[touched.name], "B\nA\n")

		p.write("raw.txt", "a\nb\n") // Sorted, it comes out the same.
		reordered := p.succeed().output()
		wantRan(t, reordered, "clean")
		wantText(t, reordered, "raw.txt")

		p.deleteStoredFiles()
		mended := p.succeed()
		wantRan(t, mended.output(), "clean", "train")
		wantText(t, p.uploaded()[mended.name], "B\nA\n")
		wantRan(t, p.succeed("--no-cache").output(), "clean", "train")
	})
}

// deleteStoredFiles removes the files' bytes from the store, and leaves all that refers to them.
func (p *place) deleteStoredFiles() {
	p.t.Helper()
	url := p.store()
	if !p.onCluster() {
		url = "file://" + filepath.Join(p.dir, ".roiergasias", "store")
	}
	if deleteObjects(p.t.Context(), p.t, url+"/v1/blobs")+deleteObjects(p.t.Context(), p.t, url+"/v1/packs") == 0 {
		p.t.Fatal("the store holds no files")
	}
}

func TestRetryRunsOnlyTheMendedStep(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.workflow(`
steps:
  - {name: prepare, node: node1, run: 'printf "ran:%s\n" prepare; echo data > data', outputs: [data]}
  - {name: train, node: node2, run: 'printf "ran:%s\n" train; cp data model; echo loss=1 >> "$ROI_VALUES"', outputs: [model]}
  - {name: report, node: node2, run: "sh report.sh ${{ steps.train.loss }}", upload: [{path: model, url: "OUT/model"}]}`)
		p.write("report.sh", "exit 1")
		failed := p.start()
		failed.wait(1)

		p.write("report.sh", `printf 'ran:%s\n' report; echo "loss $1" >> model`)
		name := p.nextName()
		args := []string{"retry", failed.name, "--name", name}
		if p.onCluster() {
			args = append(args, "--watch")
		}
		wantRan(t, p.cli(args...), "report")
		wantSummary(t, p.status(name), "Succeeded\nprepare Succeeded Reused\ntrain Succeeded Reused loss=1\nreport Succeeded")
		wantText(t, p.uploaded()["model"], "data\nloss 1\n")
		if p.onCluster() {
			if pods := p.pods(name); len(pods) != 1 || pods[0].Labels[v1alpha1.StepLabel] != "report" {
				t.Errorf("want one pod, for report; got %d", len(pods))
			}
		}
	})
}
