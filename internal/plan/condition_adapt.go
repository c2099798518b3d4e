package plan

import (
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

var (
	equalities     = []string{operators.Equals, operators.NotEquals, operators.In}
	arithmetic     = []string{operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Negate}
	textFunctions  = []string{"size", "contains", "startsWith", "endsWith", "matches", "string", "timestamp", "duration"}
	wholeFunctions = []string{operators.Modulo, "int", "uint"}
)

// adapter visits each call after its arguments. It notes which calls give a text or a double,
// since looking down a long sum again at each + would take time by the square of its length.
type adapter struct {
	operands       map[string]*operand
	texts, doubles map[int64]bool
}

func adaptCalls(e ast.Expr, operands map[string]*operand) {
	a := &adapter{operands, map[int64]bool{}, map[int64]bool{}}
	ast.PostOrderVisit(e, ast.NewExprVisitor(a.adapt))
}

// adapt marks how a call reads its operands, and lets whole numbers do arithmetic with them,
// which CEL would refuse since they are doubles.
func (a *adapter) adapt(e ast.Expr) {
	if e.Kind() != ast.CallKind {
		return
	}
	call := e.AsCall()
	args := call.Args()
	if call.IsMemberFunction() {
		args = append([]ast.Expr{call.Target()}, args...)
	}
	name := call.FunctionName()
	if orders[name] != nil || slices.Contains(equalities, name) {
		a.adaptComparison(e, name, args)
		return
	}
	if a.givesText(call) {
		a.texts[e.ID()] = true
	}
	if slices.Contains(textFunctions, name) || name == operators.Add && slices.ContainsFunc(args, a.holdsText) {
		for _, o := range a.within(args...) {
			o.textual = true
		}
	}
	if slices.Contains(wholeFunctions, name) {
		for _, o := range a.within(args...) {
			o.whole = true
		}
	}
	if !slices.Contains(arithmetic, name) || !slices.ContainsFunc(args, a.isDouble) {
		return
	}
	a.doubles[e.ID()] = true
	for _, arg := range args {
		if whole, ok := arg.AsLiteral().(types.Int); ok {
			arg.SetKindCase(ast.NewExprFactory().NewLiteral(arg.ID(), types.Double(whole)))
		}
	}
}

// adaptComparison leaves a comparison with text to CEL, and gives any other that has an operand to ownOperators.
func (a *adapter) adaptComparison(e ast.Expr, operator string, args []ast.Expr) {
	operands, ordered := a.within(args...), orders[operator] != nil
	if len(operands) == 0 {
		return
	}
	if text := slices.IndexFunc(args, a.isText); text >= 0 && operator != operators.In {
		literal, _ := args[text].AsLiteral().(types.String)
		for _, o := range operands {
			if o.textual = true; ordered && misleadsAsText(string(literal)) {
				o.orderedWith = string(literal)
			}
		}
		return
	}
	for _, o := range operands {
		o.compared, o.ordered = true, ordered
	}
	e.SetKindCase(ast.NewExprFactory().NewCall(e.ID(), ownOperator(operator), args...))
}

// misleadsAsText reports whether a text has digits, and is no date or time. Those sort well as text.
func misleadsAsText(text string) bool {
	_, date := parseDate(text)
	_, timeOfDay := parseTimeOfDay(text)
	return hasDigit(text) && !date && !timeOfDay
}

// within returns the operands whose values the expressions give as they are: alone, in a list or as a branch of ?:.
func (a *adapter) within(expressions ...ast.Expr) []*operand {
	var found []*operand
	for _, e := range expressions {
		if o := a.operands[e.AsIdent()]; o != nil {
			found = append(found, o)
		}
		found = append(found, a.within(e.AsList().Elements()...)...)
		if call := e.AsCall(); call.FunctionName() == operators.Conditional {
			found = append(found, a.within(call.Args()[1:]...)...)
		}
	}
	return found
}

// holdsText is isText, but also true of a list that has a string.
func (a *adapter) holdsText(e ast.Expr) bool {
	return a.isText(e) || slices.ContainsFunc(e.AsList().Elements(), a.holdsText)
}

// isText reports whether an expression is a string, whatever the values are.
func (a *adapter) isText(e ast.Expr) bool {
	_, literal := e.AsLiteral().(types.String)
	return literal || a.texts[e.ID()]
}

func (a *adapter) givesText(call ast.CallExpr) bool {
	switch call.FunctionName() {
	case operators.Add:
		return slices.ContainsFunc(call.Args(), a.isText)
	case operators.Conditional:
		return a.isText(call.Args()[1]) && a.isText(call.Args()[2])
	default:
		return call.FunctionName() == "string"
	}
}

func (a *adapter) isDouble(e ast.Expr) bool {
	if o := a.operands[e.AsIdent()]; o != nil {
		return !o.textual
	}
	return a.doubles[e.ID()]
}
