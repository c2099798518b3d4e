package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	committed, err := os.ReadFile("../../docs/cli.md")
	testkit.Must(t, err)
	if diff := cmp.Diff(string(committed), Reference()); diff != "" {
		t.Errorf("run go generate ./internal/cli (-docs/cli.md +help):\n%s", diff)
	}
}

func TestEveryCommandHasExamples(t *testing.T) {
	for _, cmd := range newRootCommand(&app{name: "roiergasias"}).Commands() {
		if !strings.Contains(cmd.Example, "roiergasias "+cmd.Name()) {
			t.Errorf("%s has no example of itself", cmd.Name())
		}
		checkCommandLines(t, cmd.Example)
	}
}

func TestTheGuideUsesRealCommandsAndFlags(t *testing.T) {
	page, err := os.ReadFile("../../docs/runs.md")
	testkit.Must(t, err)
	blocks := strings.Split(string(page), "```sh\n")[1:]
	if len(blocks) == 0 {
		t.Fatal("the guide has no commands")
	}
	for _, block := range blocks {
		script, _, _ := strings.Cut(block, "```")
		checkCommandLines(t, script)
	}
}

func checkCommandLines(t *testing.T, script string) {
	t.Helper()
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	testkit.Must(t, err)
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 || call.Args[0].Lit() != "roiergasias" {
			continue
		}
		var args []string
		for _, word := range call.Args[1:] {
			args = append(args, word.Lit())
		}
		cmd, rest, err := newRootCommand(&app{name: "roiergasias"}).Find(args)
		if err == nil {
			err = cmd.ParseFlags(rest)
		}
		if err != nil || !cmd.HasParent() {
			t.Errorf("roiergasias %s is not a valid command: %v", strings.Join(args, " "), err)
		}
	}
}
