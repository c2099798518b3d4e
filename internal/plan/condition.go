package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/decls"
	"cel.dev/cel-go/common/types"

	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// condition is a compiled when. Each occurrence of a reference is a CEL variable of its own, since
// one may be compared as text and the next as a number.
type condition struct {
	program  cel.Program
	operands map[string]*operand
}

type operand struct {
	ref     ref.Ref
	offset  int
	textual bool
	// whole is for an operand of %, which CEL has only for integers, and of int(), which must not round it.
	whole bool
	// compared is for an operand of one of ownOperators, and ordered if that is <, <=, > or >=.
	compared, ordered bool
	// orderedWith is a string that looks like a number, and that the operand is ordered against as text.
	orderedWith string
}

// compileCondition compiles the step's when, if it has one, and returns its references.
func (c *compiler) compileCondition(step *Step) []use {
	at := step.path.To("when")
	if step.When == "" || !c.Within(at, len(step.When), maxLine, "bytes") {
		return nil
	}
	cond := &condition{operands: map[string]*operand{}}
	source := []byte(step.When)
	var uses []use
	var hint string
	for _, match := range c.repeats.tokensOf(step.When) {
		start, end := match[0], match[1]
		if strings.HasSuffix(strings.TrimSpace(step.When[:start]), "${{") {
			c.FailAt(at, start, "in when, write %s without ${{ }}", step.When[start:end])
			return nil
		}
		r, err := ref.Parse(step.When[start:end])
		if err != nil {
			c.FailAt(at, start, "%v", err)
			return nil
		}
		if takenApart.MatchString(step.When[end:]) {
			c.FailAt(at, start, "%s is a text, and has no fields or items%s", r, bracketHint(r, step.When[end:]))
		}
		// The variable is as long as the reference, so CEL's positions stay true.
		variable := fmt.Sprintf("_%0*d", end-start-1, len(uses))
		copy(source[start:], variable)
		cond.operands[variable] = &operand{ref: r, offset: start}
		uses = append(uses, use{r, at, start})
		hint = cmp.Or(hint, bracketHint(r, step.When[end:]))
	}
	if offset, err := c.compileOnce(cond, string(source)); err != nil {
		c.FailAt(at, offset, "bad condition: %v%s", err, hint)
	}
	c.checkOrders(step, cond)
	step.condition = cond
	return uses
}

var (
	// takenApart matches a field or an index, but not a call such as .startsWith().
	takenApart = regexp.MustCompile(`^(\[|\.\w+\s*($|[^\w\s(]|\sin\b))`)
	// restOfName matches what may be the rest of a value's name, such as /loss or @1.
	restOfName = regexp.MustCompile(`^(?:[./@:]|[^\x00-\x7f])[\pL\pN_./@:-]*`)
)

// bracketHint says how to read a value whose name continues in the text after the reference.
func bracketHint(r ref.Ref, after string) string {
	rest := restOfName.FindString(after)
	if r.Name += rest; r.Kind != ref.Steps || len(rest) < 2 || strings.HasPrefix(after[len(rest):], "(") || !ref.ValidValue(r.Name) {
		return ""
	}
	return fmt.Sprintf("; to read the value %s, write %s", r.Name, r)
}

// checkOrders finds the uses of <, <=, > and >= that cannot work, or that may surprise.
func (c *compiler) checkOrders(step *Step, cond *condition) {
	for _, name := range keys(cond.operands) {
		o := cond.operands[name]
		if writer := c.byName[o.ref.Step]; o.ordered && writer != nil && writer.Sweep() && writer.Best == nil {
			c.FailAt(step.path.To("when"), o.offset, "%s is a list with an item for each combination, and has no order; give step %q a best",
				o.ref, writer.Name)
		}
		if o.orderedWith != "" {
			c.warn(step, "its condition orders %s and %.60q as text, where 9 comes after 10; "+
				"write a number without quotes, or string(%[1]s) if you mean text. Versions such as 3.10 have neither order: list them with in", o.ref, o.orderedWith)
		}
	}
}

// compileOnce is compile, unless a condition of the same form has compiled before.
func (c *compiler) compileOnce(cond *condition, source string) (offset int, err error) {
	known := c.repeats.conditions[source]
	if known != nil && slices.Equal(keys(known.operands), keys(cond.operands)) {
		cond.program = known.program
		for name, o := range cond.operands {
			r := o.ref
			*o = *known.operands[name]
			o.ref = r
		}
		return -1, nil
	}
	if c.costs.conditions > conditionBudget {
		return -1, nil
	}
	c.spend(&c.costs.conditions, len(source))
	if offset, err = cond.compile(source); err == nil {
		if c.repeats.conditions == nil {
			c.repeats.conditions = map[string]*condition{}
		}
		c.repeats.conditions[source] = cond
	}
	return offset, err
}

func (cond *condition) compile(source string) (offset int, err error) {
	d, err := conditionDialect()
	if err != nil {
		return -1, err
	}
	text := common.NewTextSource(source)
	parsed, mistake := d.parse(text)
	if mistake != nil {
		return cond.explain(source, mistake)
	}
	adaptCalls(parsed.Expr(), cond.operands)
	var variables []*decls.VariableDecl
	for name, o := range cond.operands {
		kind := cel.DynType
		if o.textual {
			kind = cel.StringType
		}
		variables = append(variables, decls.NewVariable(name, kind))
	}
	checked, mistake := d.check(text, parsed, variables)
	if mistake != nil {
		return cond.explain(source, mistake)
	}
	if kind := checked.GetType(checked.Expr().ID()); !givesBool(kind) {
		return -1, fmt.Errorf("it gives a %s, not true or false", kind)
	}
	cond.program, err = d.program(checked)
	return -1, err
}

var undeclared = regexp.MustCompile(`^undeclared reference to '(\w+)'.*`)

// explain returns CEL's first complaint in the user's names, and its byte offset.
func (cond *condition) explain(source string, first *common.Error) (int, error) {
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
	switch {
	case o.textual:
		return text
	case o.compared:
		return written{types.String(text)}
	}
	if value, err := strconv.ParseInt(text, 10, 64); err == nil && o.whole {
		return value
	}
	return plain(text)
}

// nanWarnings names the values that the condition orders and that are NaN.
func (cond *condition) nanWarnings(find lookup) (texts []string) {
	for _, name := range keys(cond.operands) {
		o := cond.operands[name]
		if text, err := find(o.ref); err == nil && o.ordered && isNaN(text) {
			texts = append(texts, fmt.Sprintf("it was skipped while %s is %.20q, and <, <=, > and >= are all false for that; "+
				"if it should run then, negate the opposite test, as in !(loss <= 0.5)", o.ref, text))
		}
	}
	return texts
}
