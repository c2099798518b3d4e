package plan

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/types"
	released "github.com/google/cel-go/cel"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

var (
	// randomAtoms and randomForms are by the kind that they give: b for a boolean, n a number, s a string, l a list, and x any.
	randomAtoms = map[byte]string{
		'b': `true;false;yes;[][0];{}.a;google.protobuf.BoolValue{value: true}`,
		'n': `0;1;2;n;-1;0x1F;dyn(2.5);dyn(2u);dyn(1e3);dyn(.5);9223372036854775807;-9223372036854775808;google.protobuf.NullValue.NULL_VALUE`,
		's': `s;"a";'';r"\d";'''a'b''';"\u00e9\x41\101";"é";"2024-01-02T03:04:05Z";"1h";long`,
		'l': `[];[,];[1,];[[]];dyn([1])`,
		'x': `null;{};{,};b"\xff";br'a';1.5;2u;int;.string;list;map;type;null_type;google.protobuf.Timestamp;google.protobuf.Empty;` +
			"google.protobuf.Int64Value;google.protobuf.Empty{};google.protobuf.Duration{seconds: 1};nobody;no.body;{'a-b': 1}.`a-b`",
	}
	randomForms = map[byte]string{
		'b': "#b && #b;#b || #b;#b || #b || #b;!#b;!!#b;#n < #n;#n >= #n;#n == #n;#s != #s;#s <= #s;#l == #l;#x == #x;#x in #l;#s in {#s: #x};" +
			"#s.startsWith(#s);#s.endsWith(#s);#s.contains(#s);#s.matches(#s);type(#x) == type(#x);type(#x) != list;#b ? #b : #b;{'a': #b}.a;#b // a\n",
		'n': `#n + #n;#n - #n;#n * #n;#n / #n;#n % #n;-#n;size(#l);#s.size();int(#x);#l[#n];#b ? #n : #n;timestamp(#s).getHours();duration(#s).getMinutes()`,
		's': `#s + #s;string(#x);#b ? #s : #s;{#n: #s}[#n]`,
		'l': `[#x];[#x, #x];[#n, #n, #n];[#l, #l];#l + #l;#b ? #l : #l`,
		'x': `#b;#n;#s;#l;{#x: #x};[{#x: #x}, {#x: #x}][0][#x];type(#x);dyn(#x);double(#n);uint(#n);bytes(#s);#x.a;#x[#x];#x + #x;#x.nothing()`,
	}
	hole = regexp.MustCompile(`#.`)
)

func randomExpression(r *rand.Rand, kind byte, depth int) string {
	pick := func(choices string) string {
		all := strings.Split(choices, ";")
		return all[r.IntN(len(all))]
	}
	if r.IntN(40) == 0 {
		kind = 'x'
	}
	if depth == 0 || r.IntN(6) == 0 {
		return pick(randomAtoms[kind])
	}
	return hole.ReplaceAllStringFunc(pick(randomForms[kind]), func(inner string) string {
		text := randomExpression(r, inner[1], depth-1)
		if r.IntN(4) > 0 {
			return "(" + text + ")"
		}
		return text
	})
}

// randomCondition now and then has a slip of the finger.
func randomCondition(r *rand.Rand) string {
	text := []rune(randomExpression(r, 'b', 1+r.IntN(4)))
	if r.IntN(5) > 0 {
		return string(text)
	}
	const slips = " \t\n\r\f-!.,?:()[]{}'\"`\\/=&|0xeub_"
	at := r.IntN(len(text))
	return string(text[:at]) + string(slips[r.IntN(len(slips))]) + string(text[at+r.IntN(2):])
}

var dialectValues = map[string]any{"yes": true, "n": 1, "s": "a", "long": strings.Repeat("ab", 100)}

// wording matches what may differ in a message: which type a type is, and the name of a Go type after that word.
var wording = regexp.MustCompile(`(?s)(\btype\b).*`)

// A verdict says why a condition is refused, or what it gives and at what cost.
type verdict struct {
	refusal, result string
	line, column    int
	cost            uint64
}

func refused(line, column int, message string) verdict {
	return verdict{refusal: wording.ReplaceAllString(message, "$1"), line: line, column: column}
}

func evaluated(kind string, value any, err error, cost uint64) verdict {
	switch {
	case kind != "bool" && kind != "dyn":
		return refused(0, 0, "it gives a "+kind)
	case err != nil:
		return verdict{result: wording.ReplaceAllString(err.Error(), "$1")}
	case fmt.Sprintf("%T", value) != "types.Bool":
		return verdict{result: "no boolean"}
	}
	return verdict{result: fmt.Sprint(value), cost: cost}
}

func releasedVerdict(env *released.Env, source string) verdict {
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return refused(first.Location.Line(), first.Location.Column(), strings.TrimSuffix(first.Message, " (in container '')"))
	}
	program, err := env.Program(checked, released.CostLimit(conditionCost))
	if err != nil {
		return refused(0, 0, err.Error())
	}
	value, details, err := program.Eval(dialectValues)
	return evaluated(checked.OutputType().String(), value, err, *details.ActualCost())
}

func dialectVerdict(d *dialect, source string) verdict {
	text := common.NewTextSource(source)
	tree, mistake := d.parse(text)
	if mistake == nil {
		tree, mistake = d.check(text, tree, []*decls.VariableDecl{
			decls.NewVariable("yes", types.DynType), decls.NewVariable("n", types.DynType),
			decls.NewVariable("s", types.StringType), decls.NewVariable("long", types.StringType),
		})
	}
	if mistake != nil {
		return refused(mistake.Location.Line(), mistake.Location.Column(), mistake.Message)
	}
	program, err := d.program(tree)
	if err != nil {
		return refused(0, 0, err.Error())
	}
	value, details, err := program.Eval(dialectValues)
	return evaluated(tree.GetType(tree.Expr().ID()).String(), value, err, *details.ActualCost())
}

func TestConditionsMeanWhatTheyDidWithTheReleasedCEL(t *testing.T) {
	env, err := released.NewEnv(released.ClearMacros(), released.CrossTypeNumericComparisons(true),
		released.Variable("yes", released.DynType), released.Variable("n", released.DynType),
		released.Variable("s", released.StringType), released.Variable("long", released.StringType))
	testkit.Must(t, err)
	d, err := conditionDialect()
	testkit.Must(t, err)
	// An error that && or || hides may cost a few units more than it did.
	const count, slack = 3000, 5
	r, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range count {
		source := randomCondition(r)
		want, got := releasedVerdict(env, source), dialectVerdict(d, source)
		if got.column < want.column && got.line > 0 && []rune(strings.Split(source, "\n")[got.line-1])[got.column] == '.' {
			want.column = got.column // The released parser points after the dot that starts a name.
		}
		if got.line != want.line || got.column != want.column || got.refusal != want.refusal || got.result != want.result || got.cost > want.cost+slack {
			t.Errorf("%q gives\n%+v\nwant\n%+v", source, got, want)
		}
		if want.refusal == "" {
			accepted++
		}
	}
	if accepted < count/4 || accepted > count*3/4 {
		t.Errorf("%d of %d conditions are valid, so one verdict is hardly tested", accepted, count)
	}
}

func TestDeepListsGiveWhatTheyDidWithoutDeepTypes(t *testing.T) {
	env, err := released.NewEnv()
	testkit.Must(t, err)
	d, err := conditionDialect()
	testkit.Must(t, err)
	for depth := 1; depth <= 3*maxTypeDepth; depth++ {
		around := func(before, text, after string) string {
			return strings.Repeat(before, depth) + text + strings.Repeat(after, depth)
		}
		list, table := around("[", "7", "]"), around("{'a': ", "7", "}")
		for _, source := range []string{
			list + " == " + list, list + " == " + around("[", "8", "]"), around("", list, "[0]") + " < 8", around("", table, ".a") + " > 7",
			"7 in " + around("[] + ", "[7]", ""), "size(" + around("[1] + ", "[2]", "") + ") == 9", "[][0] == " + list,
		} {
			want, got := releasedVerdict(env, source), dialectVerdict(d, source)
			testkit.Equal(t, []string{"", "", want.result}, []string{want.refusal, got.refusal, got.result})
		}
		text := common.NewTextSource(list)
		tree, _ := d.parse(text)
		checked, _ := d.check(text, tree, nil)
		testkit.Equal(t, depth%maxTypeDepth, strings.Count(checked.GetType(checked.Expr().ID()).String(), "list"))
	}
}
