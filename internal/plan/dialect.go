package plan

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/checker"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/stdlib"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/pb"
	"cel.dev/cel-go/parser"
)

// conditionCost bounds the work of one evaluation, so that no condition can stall the operator.
const conditionCost = 100_000

// dialect is CEL as conditions use it. It accepts what cel-go 0.31 does, with which they were released.
type dialect struct {
	env *cel.Env
	// Neither parser has macros. Nested ones can double a type at each level, and checking that cannot be stopped.
	quick, thorough *parser.Parser
	declared        *checker.Env
}

var conditionDialect = sync.OnceValues(func() (*dialect, error) {
	env, err := cel.NewEnv(append(ownOperators(), cel.CostModelVersion(0))...)
	if err != nil {
		return nil, err
	}
	quick, quickErr := parser.NewParser(parser.EnablePrattParser(true))
	thorough, thoroughErr := parser.NewParser(parser.EnablePrattParser(false))
	declared, err := declare(env)
	return &dialect{env, quick, thorough, declared}, errors.Join(quickErr, thoroughErr, err)
})

// declare gives the type check CEL's names. All types have one type here, or it would refuse type(1) == list.
func declare(env *cel.Env) (*checker.Env, error) {
	declared, err := checker.NewEnv(env.Container, env.CELTypeProvider())
	if err != nil {
		return nil, err
	}
	typeOf, err := decls.NewFunction(overloads.TypeConvertType,
		decls.Overload(overloads.TypeConvertType, []*types.Type{types.NewTypeParamType("A")}, types.TypeType))
	if err != nil {
		return nil, err
	}
	functions := []*decls.FunctionDecl{typeOf}
	for name, function := range env.Functions() {
		if name != typeOf.Name() && !function.IsDeclarationDisabled() {
			functions = append(functions, function)
		}
	}
	var names []*decls.VariableDecl
	for _, name := range stdlib.Types() {
		names = append(names, decls.NewVariable(name.Name(), types.TypeType))
	}
	for _, file := range pb.DefaultDb.FileDescriptions() {
		for _, name := range file.GetTypeNames() {
			names = append(names, decls.NewVariable(name, types.TypeType))
		}
	}
	return declared, errors.Join(declared.AddFunctions(functions...), declared.AddIdents(names...))
}

// parse leaves what the quick parser refuses to the thorough one, which explains a mistake better and also accepts [,].
func (d *dialect) parse(source common.Source) (*ast.AST, *common.Error) {
	parsed, mistakes := d.quick.Parse(source)
	if len(mistakes.GetErrors()) > 0 {
		parsed, mistakes = d.thorough.Parse(source)
	}
	return parsed, firstMistake(mistakes)
}

// check finds the types of a parsed condition.
func (d *dialect) check(source common.Source, parsed *ast.AST, variables []*decls.VariableDecl) (*ast.AST, *common.Error) {
	env, err := checker.NewEnv(d.env.Container, d.env.CELTypeProvider(),
		checker.ValidatedDeclarations(d.declared), checker.CrossTypeNumericComparisons(true))
	if err == nil {
		err = env.AddIdents(variables...)
	}
	if err != nil {
		return nil, common.NewError(0, err.Error(), common.NoLocation)
	}
	cutDeepTypes(parsed)
	checked, mistakes := checker.Check(parsed, source, env)
	return checked, firstMistake(mistakes)
}

// firstMistake returns the one that comes first in the text, or nil.
func firstMistake(mistakes *common.Errors) *common.Error {
	if len(mistakes.GetErrors()) == 0 {
		return nil
	}
	return slices.MinFunc(mistakes.GetErrors(), func(a, b *common.Error) int {
		return cmp.Or(a.Location.Line()-b.Location.Line(), a.Location.Column()-b.Location.Column())
	})
}

func (d *dialect) program(checked *ast.AST) (cel.Program, error) {
	return d.env.PlanProgram(checked, cel.CostLimit(conditionCost))
}

func givesBool(kind *cel.Type) bool {
	return kind.IsExactType(cel.BoolType) || kind.IsExactType(cel.DynType)
}
