package plan

import (
	"fmt"
	"math"
	"strconv"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	celref "cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// This file has the comparisons that take the place of CEL's own wherever a reference is compared.

// written is a reference's value on its way to a comparison, which reads it by what stands on the other side.
type written struct{ types.String }

// orders says which results of a comparison make each operator true.
var orders = map[string]func(order int) bool{
	operators.Less:          func(order int) bool { return order < 0 },
	operators.LessEquals:    func(order int) bool { return order <= 0 },
	operators.Greater:       func(order int) bool { return order > 0 },
	operators.GreaterEquals: func(order int) bool { return order >= 0 },
}

// ownOperator names our form of an operator. No condition can spell that name.
func ownOperator(operator string) string { return "@values" + operator }

func ownOperators() []cel.EnvOption {
	var options []cel.EnvOption
	declare := func(operator string, do func(a, b celref.Val) celref.Val) {
		name := ownOperator(operator)
		options = append(options, cel.Function(name,
			cel.Overload(name, []*cel.Type{cel.DynType, cel.DynType}, cel.BoolType, cel.BinaryBinding(do))))
	}
	declare(operators.Equals, func(a, b celref.Val) celref.Val { return types.Bool(equal(a, b)) })
	declare(operators.NotEquals, func(a, b celref.Val) celref.Val { return types.Bool(!equal(a, b)) })
	declare(operators.In, isIn)
	for operator, holds := range orders {
		declare(operator, func(a, b celref.Val) celref.Val { return inOrder(a, b, holds) })
	}
	return options
}

// plain reads a text as the number or the boolean that it spells, if any.
func plain(text string) celref.Val {
	if value, ok := number(text); ok {
		return types.Double(value)
	}
	if value, ok := boolean(text); ok {
		return types.Bool(value)
	}
	return types.String(text)
}

func unwritten(value celref.Val) celref.Val {
	if w, ok := value.(written); ok {
		return plain(string(w.String))
	}
	return value
}

// exactText returns the text of a reference, a string or an integer. A float has no exact one.
func exactText(value celref.Val) (string, bool) {
	switch v := value.(type) {
	case written:
		return string(v.String), true
	case types.String:
		return string(v), true
	case types.Int:
		return strconv.FormatInt(int64(v), 10), true
	case types.Uint:
		return strconv.FormatUint(uint64(v), 10), true
	}
	return "", false
}

func equal(a, b celref.Val) bool {
	if _, ok := b.(written); ok {
		a, b = b, a
	}
	if w, ok := a.(written); ok {
		if text, ok := b.(types.String); ok {
			return w.String == text
		}
		if text, ok := exactText(b); ok {
			return equalValues(string(w.String), text)
		}
	}
	listA, okA := a.(traits.Lister)
	listB, okB := b.(traits.Lister)
	if !okA || !okB {
		return unwritten(a).Equal(b) == types.True
	}
	same := listA.Size() == listB.Size()
	for x, y := listA.Iterator(), listB.Iterator(); same && x.HasNext() == types.True; {
		same = equal(x.Next(), y.Next())
	}
	return same
}

// isIn looks among the items of a list, or the keys of a map.
func isIn(value, collection celref.Val) celref.Val {
	items, ok := collection.(traits.Iterable)
	if !ok {
		return types.NewErr("in needs a list, such as ['a', 'b']; to search a text, use contains()")
	}
	for item := items.Iterator(); item.HasNext() == types.True; {
		if equal(value, item.Next()) {
			return types.True
		}
	}
	return types.False
}

func inOrder(a, b celref.Val, holds func(order int) bool) celref.Val {
	textA, okA := exactText(a)
	textB, okB := exactText(b)
	if okA && okB && isInteger(a) == isInteger(b) {
		if order, ok := orderValues(textA, textB); ok {
			return types.Bool(holds(order))
		}
		return noOrder(a, b)
	}
	// One side is a number or a boolean that the condition spells or works out.
	x, y := unwritten(a), unwritten(b)
	if isNumber(x) && isNumber(y) {
		if isNaNValue(x) || isNaNValue(y) {
			return types.False
		}
		if okA && okB {
			order, _ := orderValues(textA, textB)
			return types.Bool(holds(order))
		}
	}
	if comparer, ok := x.(traits.Comparer); ok {
		if order, ok := comparer.Compare(y).(types.Int); ok {
			return types.Bool(holds(int(order)))
		}
	}
	return noOrder(a, b)
}

func isInteger(value celref.Val) bool {
	return value.Type() == types.IntType || value.Type() == types.UintType
}

func isNumber(value celref.Val) bool { return isInteger(value) || value.Type() == types.DoubleType }

func isNaNValue(value celref.Val) bool {
	double, ok := value.(types.Double)
	return ok && math.IsNaN(float64(double))
}

func noOrder(a, b celref.Val) celref.Val {
	show := func(value celref.Val) string {
		if value.Type() == types.StringType {
			return fmt.Sprintf("%.60q", value.Value())
		}
		return fmt.Sprintf("%.60s", types.Format(value))
	}
	return types.NewErr("%s and %s have no order, since they are not both numbers or both dates; "+
		"write plain numbers, or use string() to compare them as text", show(a), show(b))
}
