package plan

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func randomCondition(r *rand.Rand, depth int) string {
	good := strings.Split(`true;false;yes;n;n == 1;n < 2.5;1 < 2u;s == "a";s in ["a", 1];[] == [];[][0];{}.a;{"a": true}.a;1 / 0 == 1;`+
		`s.startsWith("a");type(n) == google.protobuf.Timestamp;type(s) == .string;null == null;b"\xff" != b"";dyn(s);google.protobuf.BoolValue{value: true}`, ";")
	bad := []string{"1", "s", "nobody", `1 == "a"`, "[]", "null", "s.nothing()"}
	if depth == 0 || r.IntN(5) == 0 {
		if r.IntN(20) == 0 {
			return bad[r.IntN(len(bad))]
		}
		return good[r.IntN(len(good))]
	}
	forms := []string{"%s && %s", "%s || %s", "(%s) && (%s)", "!(%s) || %s", "!(%s && %s)", "(%s) == (%s)", "(yes ? (%s) : (%s))"}
	return fmt.Sprintf(forms[r.IntN(len(forms))], randomCondition(r, depth-1), randomCondition(r, depth-1))
}

func TestCheckingInPartsAgreesWithCEL(t *testing.T) {
	env, err := baseEnv()
	testkit.Must(t, err)
	env, err = env.Extend(cel.Variable("yes", cel.DynType), cel.Variable("n", cel.DynType), cel.Variable("s", cel.StringType))
	testkit.Must(t, err)
	outcome := func(checked *ast.AST, issues *cel.Issues) string {
		if issues.Err() != nil {
			return issues.String()
		}
		program, err := env.PlanProgram(checked, cel.CostLimit(conditionCost))
		testkit.Must(t, err)
		value, details, err := program.Eval(map[string]any{"yes": true, "n": 1.0, "s": "a"})
		text := fmt.Sprintln(checked.GetType(checked.Expr().ID()), value, err, *details.ActualCost())
		ast.PostOrderVisit(checked.Expr(), ast.NewExprVisitor(func(e ast.Expr) { text += fmt.Sprintln(e.ID(), e.Kind(), checked.ReferenceMap()[e.ID()]) }))
		return text
	}
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		source := randomCondition(r, 3)
		whole, refusal := env.Compile(source)
		parsed, issues := env.Parse(source)
		testkit.Must(t, issues.Err())
		if want, got := outcome(whole.NativeRep(), refusal), outcome(checkTypes(env, parsed)); got != want {
			t.Fatalf("%s gives\n%s\nwant\n%s", source, got, want)
		}
		if refusal.Err() == nil {
			accepted++
		}
	}
	if accepted < 300 || accepted > 900 {
		t.Errorf("%d of 1,000 conditions are valid, so one verdict is hardly tested", accepted)
	}
}
