package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/roiergasias/roiergasias/internal/ref"
)

// conditionCost bounds the work of one evaluation, so that no condition can stall the operator.
const conditionCost = 100_000

// condition is a compiled when. Each occurrence of a reference is a CEL variable of its own, since
// one may be compared as text and the next as a number.
type condition struct {
	program  cel.Program
	operands map[string]*operand
}

type operand struct {
	ref     ref.Ref
	textual bool
	// whole is for an operand of %, which CEL has only for integers.
	whole bool
}

// conditionToken matches string literals and comments, to pass over them, and dotted names.
var conditionToken = regexp.MustCompile(`(?s)[rR]?""".*?"""|[rR]?'''.*?'''|[rR]"[^"]*"|[rR]'[^']*'|` +
	`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|//[^\n]*|` +
	`((?:steps\.[\w-]+|params|matrix|run)\.[\w-]+)|[\w.]+`)

var baseEnv = sync.OnceValues(func() (*cel.Env, error) {
	// Nested macros can double a type at each level, and checking that cannot be stopped.
	return cel.NewEnv(cel.ClearMacros(), cel.CrossTypeNumericComparisons(true))
})

// compileCondition compiles the step's when, if it has one, and returns its references.
func (c *compiler) compileCondition(step *Step) []use {
	at := step.path.to("when")
	if step.When == "" || !c.within(at, len(step.When), maxLine, "bytes") {
		return nil
	}
	cond := &condition{operands: map[string]*operand{}}
	source := []byte(step.When)
	var uses []use
	for _, match := range conditionToken.FindAllStringSubmatchIndex(step.When, -1) {
		start, end := match[2], match[3]
		if start < 0 {
			continue
		}
		if strings.HasSuffix(strings.TrimSpace(step.When[:start]), "${{") {
			c.failAt(at, start, "in when, write %s without ${{ }}", step.When[start:end])
			return nil
		}
		r, err := ref.Parse(step.When[start:end])
		if err != nil {
			c.failAt(at, start, "%v", err)
			return nil
		}
		// The variable is as long as the reference, so CEL's positions stay true.
		variable := fmt.Sprintf("_%0*d", end-start-1, len(uses))
		copy(source[start:], variable)
		cond.operands[variable] = &operand{ref: r}
		uses = append(uses, use{r, at, start})
	}
	if offset, err := cond.compile(string(source)); err != nil {
		c.failAt(at, offset, "bad condition: %v", err)
	}
	step.condition = cond
	return uses
}

func (cond *condition) compile(source string) (offset int, err error) {
	env, err := baseEnv()
	if err != nil {
		return -1, err
	}
	parsed, issues := env.Parse(source)
	if issues.Err() != nil {
		return cond.explain(source, issues)
	}
	ast.PostOrderVisit(parsed.NativeRep().Expr(), ast.NewExprVisitor(cond.adapt))
	var variables []cel.EnvOption
	for name, o := range cond.operands {
		kind := cel.DynType
		if o.textual {
			kind = cel.StringType
		}
		variables = append(variables, cel.Variable(name, kind))
	}
	if env, err = env.Extend(variables...); err != nil {
		return -1, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return cond.explain(source, issues)
	}
	if kind := checked.OutputType(); !kind.IsExactType(cel.BoolType) && !kind.IsExactType(cel.DynType) {
		return -1, fmt.Errorf("it gives a %s, not true or false", kind)
	}
	cond.program, err = env.Program(checked, cel.CostLimit(conditionCost))
	return -1, err
}

var undeclared = regexp.MustCompile(`^undeclared reference to '(\w+)'.*`)

// explain returns CEL's first complaint in the user's names, and its byte offset.
func (cond *condition) explain(source string, issues *cel.Issues) (int, error) {
	first := issues.Errors()[0]
	message := undeclared.ReplaceAllString(first.Message,
		`unknown name "$1"; use params.NAME or steps.STEP.NAME, and put quotes around text`)
	for name, o := range cond.operands {
		message = strings.ReplaceAll(message, "'"+name+"'", "'"+o.ref.String()+"'")
	}
	lines := strings.SplitAfter(source, "\n")
	line := min(max(first.Location.Line(), 1), len(lines)) - 1
	runes := []rune(lines[line])
	column := min(max(first.Location.Column(), 0), len(runes))
	return len(strings.Join(lines[:line], "")) + len(string(runes[:column])), fmt.Errorf("%s", message)
}

var (
	comparisons = []string{operators.Equals, operators.NotEquals, operators.Less, operators.LessEquals,
		operators.Greater, operators.GreaterEquals, operators.In, operators.Add}
	arithmetic    = []string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Negate}
	textFunctions = []string{"size", "contains", "startsWith", "endsWith", "matches", "string", "timestamp", "duration"}
)

// adapt marks the operands that a call treats as text, and lets whole numbers do arithmetic with the
// others, which CEL would refuse since those are doubles.
func (cond *condition) adapt(e ast.Expr) {
	if e.Kind() != ast.CallKind {
		return
	}
	call := e.AsCall()
	args := call.Args()
	if call.IsMemberFunction() {
		args = append([]ast.Expr{call.Target()}, args...)
	}
	name := call.FunctionName()
	if slices.Contains(textFunctions, name) || slices.Contains(comparisons, name) && slices.ContainsFunc(args, isText) {
		for _, arg := range args {
			cond.markTextual(arg)
		}
	}
	if name == operators.Modulo {
		for _, arg := range args {
			if o := cond.operands[arg.AsIdent()]; o != nil {
				o.whole = true
			}
		}
	}
	if !cond.isDouble(e) {
		return
	}
	for _, arg := range args {
		if whole, ok := arg.AsLiteral().(types.Int); ok {
			arg.SetKindCase(ast.NewExprFactory().NewLiteral(arg.ID(), types.Double(whole)))
		}
	}
}

func (cond *condition) markTextual(e ast.Expr) {
	if o := cond.operands[e.AsIdent()]; o != nil {
		o.textual = true
	}
	for _, item := range e.AsList().Elements() {
		cond.markTextual(item)
	}
}

func isText(e ast.Expr) bool {
	if _, ok := e.AsLiteral().(types.String); ok {
		return true
	}
	if e.AsCall().FunctionName() == operators.Add {
		return slices.ContainsFunc(e.AsCall().Args(), isText)
	}
	return slices.ContainsFunc(e.AsList().Elements(), isText)
}

func (cond *condition) isDouble(e ast.Expr) bool {
	if o := cond.operands[e.AsIdent()]; o != nil {
		return !o.textual
	}
	call := e.AsCall()
	return slices.Contains(arithmetic, call.FunctionName()) && slices.ContainsFunc(call.Args(), cond.isDouble)
}

// holds evaluates the condition. A value that cannot be found is an error only if the result depends on it.
func (cond *condition) holds(find lookup) (bool, error) {
	variables := map[string]any{}
	var seen []string
	for _, name := range keys(cond.operands) {
		o := cond.operands[name]
		text, err := find(o.ref)
		if err != nil {
			variables[name] = types.WrapErr(err)
			continue
		}
		variables[name] = o.value(text)
		seen = append(seen, fmt.Sprintf("%s is %.60q", o.ref, text))
	}
	result, _, err := cond.program.Eval(variables)
	if err == nil {
		if holds, ok := result.(types.Bool); ok {
			return bool(holds), nil
		}
		err = fmt.Errorf("it gives a %s, not true or false", result.Type().TypeName())
	}
	if len(seen) > 0 {
		slices.Sort(seen)
		return false, fmt.Errorf("%w (%s)", err, strings.Join(slices.Compact(seen), ", "))
	}
	return false, err
}

func (o *operand) value(text string) any {
	if o.textual {
		return text
	}
	if value, err := strconv.ParseInt(text, 10, 64); err == nil && o.whole {
		return value
	}
	if value, ok := number(text); ok {
		return value
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return strings.EqualFold(text, "true")
	}
	return text
}
