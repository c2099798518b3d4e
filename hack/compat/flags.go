package main

import (
	"errors"
	"io/fs"
	"regexp"
	"strings"
)

var (
	flagRow      = regexp.MustCompile("^\\| `(?:(-\\w), )?(--[\\w-]+)( [^`]+)?` \\|.*?(?:\\(default: `(.*)`\\))? \\|\n$")
	operatorFlag = regexp.MustCompile(`flag\.(\w+)Var\([^,]+, "([\w-]+)", ([^,]+),`)
)

// readFlags lists the CLI's commands and flags from its generated reference, and the operator's own flags.
func readFlags(root fs.FS) (surface, error) {
	reference, referenceErr := fs.ReadFile(root, "docs/cli.md")
	operator, err := fs.ReadFile(root, "main.go")
	s, command := surface{}, "roiergasias"
	for line := range strings.Lines(string(reference)) {
		if name, ok := strings.CutPrefix(line, "## "); ok {
			command = "roiergasias " + strings.TrimSpace(name)
			s[command] = traits{}
		} else if row := flagRow.FindStringSubmatch(line); row != nil {
			t := traits{}
			if row[1] != "" {
				t["shorthand"] = row[1]
			}
			if row[3] != "" {
				t["argument"] = "true"
			}
			if row[4] != "" {
				t["default"] = row[4]
			}
			s[command+" "+row[2]] = t
		}
	}
	for _, match := range operatorFlag.FindAllStringSubmatch(string(operator), -1) {
		s["operator --"+match[2]] = traits{"type": match[1], "default": match[3]}
	}
	return s, errors.Join(referenceErr, err)
}
