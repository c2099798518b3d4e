package script

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// HasPipe reports whether a shell script joins commands with |. One that does not parse counts as having one.
func HasPipe(text string) bool {
	if !strings.Contains(strings.ReplaceAll(text, "||", ""), "|") {
		return false
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(text)}, "")
	if err != nil {
		return true
	}
	// A long chain of commands is a deep tree, so this keeps its own list in place of recursing.
	for nodes := []syntax.Node{file}; len(nodes) > 0; {
		node := nodes[len(nodes)-1]
		if command, ok := node.(*syntax.BinaryCmd); ok && (command.Op == syntax.Pipe || command.Op == syntax.PipeAll) {
			return true
		}
		nodes = append(nodes[:len(nodes)-1], children(node)...)
	}
	return false
}
