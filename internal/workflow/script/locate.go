package script

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// probe is a script in which each reference is replaced by a numbered marker variable.
// Markers are found by name, since the parser's offsets drift inside backticks.
type probe struct {
	marker   *regexp.Regexp
	places   []place
	integers map[string]bool
}

// maxDepth bounds the recursion of the parser and of our walk, and with it their memory.
// It allows for hundreds of nested commands.
const maxDepth = 5000

// shallowReader stops a parser that has recursed too far, since the parser has no limit of its own.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(maxDepth, make([]uintptr, 1)) > 0 {
		return 0, errors.New("it is nested too deeply")
	}
	return r.Reader.Read(p)
}

// locate parses the script and returns the place of each use.
func locate(run string, uses []ref.Use) ([]place, *ref.Error) {
	digest := sha256.Sum256([]byte(run))
	prefix := fmt.Sprintf("ROI_%x_", digest[:8]) // A script cannot hold its own digest.
	text := splice(run, uses, func(i int) string {
		return protected.expansion(prefix+strconv.Itoa(i), afterBackslash(run, uses[i]))
	})
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(shallowReader{strings.NewReader(text)}, "")
	if err != nil {
		return nil, unparsable(run, uses[0], err)
	}
	p := probe{regexp.MustCompile(prefix + `(\d+)`), make([]place, len(uses)), map[string]bool{}}
	for i := range p.places {
		p.places[i].refused = "this part of a script"
	}
	p.walk(file)
	for i, use := range uses {
		switch at := &p.places[i]; {
		case at.quoting == comment:
		case at.backticks && strings.HasSuffix(run[:use.Offset], `\`):
			at.refused = "backticks right after a backslash (it can in $(...))"
		case at.quoting == bare && inBraceRange(run[:use.Offset], run[use.End:]):
			at.refused = "a {1..N} range (it can in $(seq 1 N))"
		}
	}
	return p.places, nil
}

func (p *probe) walk(file *syntax.File) {
	type level struct {
		node syntax.Node
		at   place
	}
	var above []level
	syntax.Walk(file, func(node syntax.Node) bool {
		var at place
		switch depth := len(above); {
		case node == nil:
			above = above[:depth-1]
			return false
		case depth > maxDepth:
			return false // What lies deeper stays refused.
		case depth > 0:
			at = above[depth-1].at.enter(above[depth-1].node, node, p.integers)
		}
		p.visit(node, at)
		above = append(above, level{node, at})
		return true
	})
}

func (p *probe) visit(node syntax.Node, at place) {
	switch node := node.(type) {
	case *syntax.Comment:
		p.mark(node.Text, place{quoting: comment})
	case *syntax.SglQuoted:
		p.mark(node.Value, at.inSingleQuotes(node))
	case *syntax.DeclClause:
		noteIntegers(node, p.integers)
	case *syntax.Redirect:
		if node.Hdoc != nil {
			p.mark(node.Hdoc.Lit(), place{refused: "a here-document whose delimiter is quoted"})
		}
	case *syntax.ParamExp:
		if node.Param != nil {
			p.mark(node.Param.Value, at)
		}
	}
}

func (p *probe) mark(text string, at place) {
	for _, match := range p.marker.FindAllStringSubmatch(text, -1) {
		if i, err := strconv.Atoi(match[1]); err == nil && i < len(p.places) {
			p.places[i] = at
		}
	}
}

func children(parent syntax.Node) []syntax.Node {
	var nodes []syntax.Node
	syntax.Walk(parent, func(node syntax.Node) bool {
		if node != nil && node != parent {
			nodes = append(nodes, node)
		}
		return node == parent
	})
	return nodes
}

// unparsable points at the line that the parser names: markers move columns, but not lines.
func unparsable(run string, first ref.Use, err error) *ref.Error {
	offset, cause := first.Offset, err.Error()
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		offset, cause = lineStart(run, int(parseErr.Pos.Line())), parseErr.Text
	}
	return &ref.Error{Offset: offset, Problem: "the script must parse before its references can be quoted: " +
		cause + "; fix it, or use env to pass the values as variables"}
}

// lineStart returns the offset of the first word on a line, counted from 1.
func lineStart(text string, line int) int {
	rest := text
	for ; line > 1 && rest != ""; line-- {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return len(text) - len(strings.TrimLeft(rest, " \t"))
}
