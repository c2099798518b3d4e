package plan

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
)

// maxTypeDepth is how deep lists and maps may nest, or be added up, before the type check takes them for any type.
// Its time grows by the cube of that depth. Evaluating finds the mistakes that it then misses.
const maxTypeDepth = 8

// cutDeepTypes wraps each expression that reaches that depth in dyn(), which changes no value.
func cutDeepTypes(parsed *ast.AST) {
	depths, build := map[int64]int{}, ast.NewExprFactory()
	var nextID int64
	ast.PostOrderVisit(parsed.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		depth := typeDepth(e, depths)
		if depth < maxTypeDepth {
			if depth > 0 {
				depths[e.ID()] = depth
			}
			return
		}
		nextID = max(nextID+1, 1<<32) // Far above the parser's.
		inner := build.NewUnspecifiedExpr(nextID)
		inner.SetKindCase(e)
		place, _ := parsed.SourceInfo().GetOffsetRange(e.ID())
		parsed.SourceInfo().SetOffsetRange(nextID, place)
		e.SetKindCase(build.NewCall(e.ID(), overloads.TypeConvertDyn, inner))
	}))
}

// typeDepth counts the lists, maps and sums of lists down from an expression, given the depths of its parts.
func typeDepth(e ast.Expr, depths map[int64]int) (depth int) {
	deepest := func(parts ...ast.Expr) {
		for _, part := range parts {
			depth = max(depth, depths[part.ID()])
		}
	}
	switch e.Kind() {
	case ast.ListKind:
		deepest(e.AsList().Elements()...)
		return depth + 1
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			deepest(entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
		return depth + 1
	case ast.SelectKind:
		deepest(e.AsSelect().Operand())
	default:
		if deepest(e.AsCall().Args()...); depth > 0 && e.AsCall().FunctionName() == operators.Add {
			depth++
		}
	}
	return depth
}
