package script_test

import (
	"testing"

	"github.com/roiergasias/roiergasias/internal/workflow/script"
)

func TestHasPipe(t *testing.T) {
	for text, want := range map[string]bool{
		"a | tee f": true, "x=$(a | b)": true, "if true; then a |& b; fi": true,
		"a || b": false, `echo "a | b" # c | d`: false, "case x in a|b) ;; esac": false, "echo $((1 | 2))": false,
	} {
		if got := script.HasPipe(text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
