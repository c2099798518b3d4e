package script

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is what surrounds a reference.
type quoting int

const (
	bare      quoting = iota
	protected         // By double quotes, a here-document or arithmetic: nothing is split there.
	single
	dollarSingle
	comment
)

// expansion gives variable's value as literal text. A backslash before it stays a backslash.
func (q quoting) expansion(variable string, afterBackslash bool) string {
	text := "${" + variable + "}"
	switch q {
	case single:
		return `'"` + text + `"'`
	case dollarSingle:
		text = `'"` + text + `"$'`
	case bare:
		text = `"` + text + `"`
	case protected, comment:
	}
	if afterBackslash {
		return `\` + text
	}
	return text
}

// place is what the shell makes of the spot where a reference stands.
type place struct {
	quoting   quoting
	integer   bool
	backticks bool
	refused   string // Where it is, if no expansion works there.
}

// enter returns the place inside child, given p, the place inside its parent.
// integers holds the variables that the script has declared with -i.
func (p place) enter(parent, child syntax.Node, integers map[string]bool) place {
	switch parent := parent.(type) {
	case *syntax.CmdSubst:
		return place{backticks: p.backticks || parent.Backquotes}
	case *syntax.ProcSubst:
		return place{backticks: p.backticks}
	case *syntax.DblQuoted:
		p.quoting = protected
	case *syntax.Redirect:
		if child == syntax.Node(parent.Hdoc) {
			p.quoting = protected
		}
	case *syntax.ParamExp:
		return p.inParameter(parent, child)
	case *syntax.UnaryTest:
		if parent.Op == syntax.TsVarSet {
			p.refused = "a variable's name"
		}
	case *syntax.LetClause:
		p.integer = true
	case *syntax.BinaryTest:
		p.integer = p.integer || slices.Contains(comparisons, parent.Op)
	case *syntax.Assign:
		if parent.Name != nil && integers[parent.Name.Value] {
			p.integer = true
		}
	}
	if isArithmetic(parent, child) {
		p.quoting, p.integer = protected, true
	}
	return p
}

var comparisons = []syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}

func isArithmetic(parent, child syntax.Node) bool {
	switch parent := parent.(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop:
		return true
	case *syntax.Assign:
		return child == parent.Index
	case *syntax.ArrayElem:
		return child == parent.Index
	}
	return false
}

func (p place) inParameter(exp *syntax.ParamExp, child syntax.Node) place {
	switch {
	case child == exp.Index, exp.Slice != nil:
		p.quoting, p.integer = protected, true
	case exp.Repl != nil, exp.Exp != nil && !slices.Contains(defaults, exp.Exp.Op):
		p.quoting = bare // Quotes around the whole expansion do not make a pattern literal.
	}
	return p
}

// defaults are the operators, as in ${x:-word}, whose word is quoted like the expansion itself.
var defaults = []syntax.ParExpOperator{
	syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AlternateUnset, syntax.AlternateUnsetOrNull,
	syntax.AssignUnset, syntax.AssignUnsetOrNull, syntax.ErrorUnset, syntax.ErrorUnsetOrNull,
}

// inSingleQuotes returns the place inside q. In "${x:-'word'}" the single quotes are plain characters.
func (p place) inSingleQuotes(q *syntax.SglQuoted) place {
	switch {
	case p.quoting == protected:
	case q.Dollar:
		p.quoting = dollarSingle
	default:
		p.quoting = single
	}
	return p
}

// noteIntegers records the variables that decl makes integers: bash evaluates what is assigned to them.
func noteIntegers(decl *syntax.DeclClause, integers map[string]bool) {
	flagged := false
	for _, arg := range decl.Args {
		if arg.Name != nil && flagged {
			integers[arg.Name.Value] = true
		} else if arg.Name == nil && arg.Value != nil {
			flag := arg.Value.Lit()
			flagged = flagged || strings.HasPrefix(flag, "-") && strings.Contains(flag, "i")
		}
	}
}

var (
	rangeBefore = regexp.MustCompile(`\{(-?\w+\.\.){1,2}$`)
	rangeAfter  = regexp.MustCompile(`^\.\.(-?\w+(\.\.-?\w+)?\}|\$\{\{)`)
)

// inBraceRange spots {1..N}, which the shell expands before it looks at variables.
func inBraceRange(before, after string) bool {
	const reach = 64
	return rangeBefore.MatchString(before[max(0, len(before)-reach):]) ||
		strings.HasSuffix(before, "{") && rangeAfter.MatchString(after)
}
