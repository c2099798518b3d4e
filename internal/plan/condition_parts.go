package plan

import (
	"maps"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
)

var logicalOverloads = map[string]string{
	operators.LogicalAnd: overloads.LogicalAnd, operators.LogicalOr: overloads.LogicalOr, operators.LogicalNot: overloads.LogicalNot,
}

// checkTypes is env.Check, which takes time by the square of an expression's size.
// So it checks each operand of &&, || and ! alone. Only with a mistake does CEL see the whole, to say what is wrong.
func checkTypes(env *cel.Env, parsed *cel.Ast) (*ast.AST, *cel.Issues) {
	whole := parsed.NativeRep()
	if logicalOverloads[whole.Expr().AsCall().FunctionName()] != "" {
		// CEL rewrites names as it checks them, so the parts come from a copy.
		copied := ast.NewAST(ast.NewExprFactory().CopyExpr(whole.Expr()), whole.SourceInfo())
		checked := ast.NewCheckedAST(copied, map[int64]*cel.Type{}, map[int64]*ast.ReferenceInfo{})
		if checkPart(env, checked, checked.Expr()) {
			return checked, nil
		}
	}
	checked, issues := env.Check(parsed)
	return checked.NativeRep(), issues
}

// checkPart adds a part's types and references to the whole. It reports whether the part can be true or false.
func checkPart(env *cel.Env, whole *ast.AST, part ast.Expr) bool {
	if overload := logicalOverloads[part.AsCall().FunctionName()]; overload != "" {
		whole.SetType(part.ID(), cel.BoolType)
		whole.SetReference(part.ID(), ast.NewFunctionReference(overload))
		for _, arg := range part.AsCall().Args() {
			if !checkPart(env, whole, arg) {
				return false
			}
		}
		return true
	}
	// A message is the only way to make a cel.Ast of an expression.
	message, err := ast.ToProto(ast.NewAST(part, nil))
	if err != nil {
		return false
	}
	checked, issues := env.Check(cel.CheckedExprToAst(message))
	if issues.Err() != nil || !givesBool(checked.OutputType()) {
		return false
	}
	part.SetKindCase(checked.NativeRep().Expr())
	maps.Copy(whole.TypeMap(), checked.NativeRep().TypeMap())
	maps.Copy(whole.ReferenceMap(), checked.NativeRep().ReferenceMap())
	return true
}

func givesBool(kind *cel.Type) bool {
	return kind.IsExactType(cel.BoolType) || kind.IsExactType(cel.DynType)
}
