// Package docs checks the workflows that the manual shows, and its links.
package docs

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/testkit"
	"github.com/roiergasias/roiergasias/internal/workflow/load"
)

// A page is a Markdown file, cut into its YAML blocks and the prose outside all blocks.
type page struct {
	blocks []block
	prose  string
}

type block struct {
	line int
	text string
}

var fence = regexp.MustCompile("(?ms)^( *)```(\\w*)[^\n]*\n(.*?)^ *```$")

func readPage(t *testing.T, path string) page {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	p := page{prose: fence.ReplaceAllString(text, "")}
	for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
		if language := text[at[4]:at[5]]; language == "yaml" || language == "yml" {
			body := strings.ReplaceAll("\n"+text[at[6]:at[7]], "\n"+text[at[2]:at[3]], "\n")
			p.blocks = append(p.blocks, block{strings.Count(text[:at[0]], "\n") + 1, body[1:]})
		}
	}
	return p
}

func pages() []string {
	var paths []string
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*.md", "examples/*/*.md"} {
		found, _ := filepath.Glob("../../" + pattern)
		paths = append(paths, found...)
	}
	return paths
}

// asWorkflow completes a fragment, and returns "" for YAML that is no workflow.
func asWorkflow(text string) (string, error) {
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		return "", err
	}
	keys, _ := value.(map[string]any)
	switch kind := keys["kind"]; {
	case kind == "Workflow", kind == "CronWorkflow", kind == nil && keys["spec"] != nil, keys["task"] != nil:
		return text, nil
	case keys["steps"] != nil:
		return "spec:\n  " + strings.ReplaceAll(text, "\n", "\n  "), nil
	}
	return "", nil
}

func TestTheWorkflowsShownAreValid(t *testing.T) {
	checked := 0
	for _, path := range pages() {
		blocks := readPage(t, path).blocks
		dir := usableFiles(t, blocks)
		for _, b := range blocks {
			text, err := asWorkflow(b.text)
			if text != "" {
				checked++
				err = check(dir, text)
			}
			if err != nil {
				t.Errorf("%s:%d: in this block:\n%v", path, b.line, err)
			}
		}
	}
	if checked == 0 {
		t.Error("found no workflows")
	}
}

var fileComment = regexp.MustCompile(`^# (\S+\.yaml)\n`)

// usableFiles returns a directory with what a page's workflows can name in uses:
// the files of examples/production, and each block that starts with a comment that names it.
func usableFiles(t *testing.T, blocks []block) string {
	dir := t.TempDir()
	testkit.Must(t, os.CopyFS(dir, os.DirFS("../../examples/production")))
	for _, b := range blocks {
		if name := fileComment.FindStringSubmatch(b.text); name != nil {
			path := filepath.Join(dir, name[1])
			testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			testkit.Must(t, os.WriteFile(path, []byte(b.text), 0o644))
		}
	}
	return dir
}

func check(dir, text string) error {
	document, err := load.Bytes(filepath.Join(dir, "block"), []byte(text))
	if err == nil {
		_, err = document.Check(plan.Laptop)
	}
	return err
}

var (
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)[^)]*\)|(?:src|srcset|href)="([^"]+)"`)
	heading     = regexp.MustCompile(`(?m)^#+ +(.*)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestRelativeLinksResolve(t *testing.T) {
	for _, path := range pages() {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(readPage(t, path).prose, ""), -1) {
			if err := follow(t, path, match[1]+match[2]); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func follow(t *testing.T, from, target string) error {
	address, err := url.Parse(target)
	if err != nil || address.IsAbs() {
		return err
	}
	path := from
	if address.Path != "" {
		path = filepath.Join(filepath.Dir(from), address.Path)
	}
	if _, err := os.Stat(path); err != nil || address.Fragment == "" || filepath.Ext(path) != ".md" {
		return err
	}
	if !slices.Contains(anchors(readPage(t, path)), address.Fragment) {
		return fmt.Errorf("%s: no such heading", target)
	}
	return nil
}

// anchors names headings as GitHub does.
func anchors(p page) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}
