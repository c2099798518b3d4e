package plan

import (
	"strings"
	"sync"

	"github.com/roiergasias/roiergasias/internal/workflow/ref"
	"github.com/roiergasias/roiergasias/internal/workflow/script"
	"github.com/roiergasias/roiergasias/internal/workflow/sweep"
)

// repeats holds what the compiler has made of each text, since an alias can give one long text to every step.
// Steps share the results, and never change them.
type repeats struct {
	scripts memo[[2]string, script.Script, []ref.Error]
	scans   memo[string, []ref.Use, []ref.Error]
	tokens  map[string][][2]int
	// conditions has those that compiled, by their text with variables in place of the references.
	conditions map[string]*condition
	axes       *paramAxes
}

// memo remembers two results for each key. The zero value is empty.
type memo[K comparable, A, B any] struct{ known map[K]func() (A, B) }

func (m *memo[K, A, B]) get(key K, compute func() (A, B)) (A, B) {
	if m.known == nil {
		m.known = map[K]func() (A, B){}
	}
	if m.known[key] == nil {
		a, b := compute()
		m.known[key] = func() (A, B) { return a, b }
	}
	return m.known[key]()
}

func (r *repeats) rewrite(run string, shell []string) (script.Script, []ref.Error) {
	return r.scripts.get([2]string{run, strings.Join(shell, "\x00")}, func() (script.Script, []ref.Error) { return script.Rewrite(run, shell) })
}

func (r *repeats) scanText(text string) ([]ref.Use, []ref.Error) {
	if len(text) < 200 {
		return ref.Scan(text)
	}
	return r.scans.get(text, func() ([]ref.Use, []ref.Error) { return ref.Scan(text) })
}

func (r *repeats) tokensOf(when string) [][2]int {
	if r.tokens == nil {
		r.tokens = map[string][][2]int{}
	}
	if _, known := r.tokens[when]; !known {
		r.tokens[when] = findReferences(when)
	}
	return r.tokens[when]
}

// paramAxes has the values of each param that is an axis, by its reference. It is safe for concurrent use.
type paramAxes struct{ known sync.Map }

func (r *repeats) sharedAxes() *paramAxes {
	if r.axes == nil {
		r.axes = &paramAxes{}
	}
	return r.axes
}

func (p *paramAxes) parse(from ref.Ref, list string) ([]string, error) {
	if p == nil || from.Kind != ref.Params {
		return sweep.ParseAxis(from.String(), list)
	}
	parse, _ := p.known.LoadOrStore([2]string{from.Name, list}, sync.OnceValues(func() ([]string, error) { return sweep.ParseAxis(from.String(), list) }))
	return parse.(func() ([]string, error))()
}
