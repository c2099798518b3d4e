package uitest

import "testing"

// SeeCalls sees which steps came from which file.
func SeeCalls(t *testing.T, place Place) {
	s, b := newSession(t, place), NewBrowser(t)
	s.write(t, "used.yaml", `spec: {steps: [{name: one, run: "true"}, {name: two, run: "true"}]}`)
	s.write(t, "calls.yaml", `spec: {steps: [{name: a, uses: used.yaml}, {name: own, run: "true"}, {name: b, uses: used.yaml}]}`)
	s.start(t, "calls", "calls.yaml")
	b.Open(s.url)
	b.Click(`[data-run="calls"] a`)
	b.SeeAll(".brace", "a uses used.yaml", "b uses used.yaml")
	b.Click(`[data-step="b-two"]`)
	b.See(".facts code", "used.yaml")
}
