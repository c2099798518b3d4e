package suggest

import "testing"

func TestNearestOffersOnlyLikelySlips(t *testing.T) {
	valid := []string{"name", "node", "needs", "inputs", "outputs", "run", "env", "envFrom", "x"}
	for name, want := range map[string]string{
		"naem": "name", "need": "needs", "output": "outputs", "input": "inputs", "RUN": "run",
		"env_from": "envFrom", "envs": "env", "command": "", "y": "", "": "",
	} {
		if got, ok := Nearest(name, valid); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", name, got, ok, want)
		}
	}
}

func TestHintEndsAMessage(t *testing.T) {
	if got := Hint("prcess", []string{"train", "process"}); got != `; did you mean "process"?` {
		t.Errorf("got %q", got)
	}
	if got := Hint("other", []string{"train"}); got != "" {
		t.Errorf("got %q, want nothing", got)
	}
}
