package code_test

import (
	"slices"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/code"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestHiddenNamesTheRuleAndACureThatWorks(t *testing.T) {
	files := map[string]string{
		".gitignore": "data/\n*.log\n/mount\n", ".roiignore": "notes\n", "lib/.roiignore": "*.bin\n",
		"data/raw/train.csv": "", "run[1].log": "", "notes/a.md": "", "lib/a.py": "", "lib/w.bin": "", "mount": "-> /mnt/data",
		"src/a.py": "", "src/__pycache__/a.pyc": "", ".env": "", "venv/pyvenv.cfg": "", "venv/lib/b.so": "",
	}
	data := code.Exclusion{Path: "data/raw/train.csv", Rule: "data/ in .gitignore", Fix: "!data/raw/train.csv"}
	for pattern, want := range map[string]code.Exclusion{
		"data": data, "./data/": data, "data/raw/train.csv": data, "**/*.csv": data, "d*/*/*.{csv,tsv}": data,
		"run[1].log":    {Path: "run[1].log", Rule: "*.log in .gitignore", Fix: `!run\[1].log`},
		"notes/*":       {Path: "notes/a.md", Rule: "notes in .roiignore", Fix: "!notes/a.md"},
		"lib":           {Path: "lib/w.bin", Rule: "*.bin in lib/.roiignore"},
		"mount/a.csv":   {Path: "mount", Rule: "/mount in .gitignore"},
		".env":          {Path: ".env", Rule: ".env is never code"},
		"venv/lib/b.so": {Path: "venv/lib/b.so", Rule: "venv is a virtualenv, which is never code"},
		"src":           {}, "lib/a.py": {}, "data/test.csv": {}, "*.csv": {}, "**/*.so": {}, "../data": {}, "/data": {}, "[": {},
	} {
		dir := write(t, t.TempDir(), files)
		got, found := code.Hidden(dir, pattern)
		if got != want || found != (want.Path != "") {
			t.Errorf("%s: got %+v, %v; want %+v", pattern, got, found, want)
		}
		if got.Fix != "" {
			selected, err := code.Select(write(t, dir, map[string]string{".roiignore": files[".roiignore"] + got.Fix}))
			if testkit.Must(t, err); !slices.Contains(selected, got.Path) {
				t.Errorf("%s: after %s the code is %q", pattern, got.Fix, selected)
			}
		}
	}
}
