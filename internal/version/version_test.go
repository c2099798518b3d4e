package version

import (
	"os"
	"testing"
)

func TestVersionIsTheVersionFile(t *testing.T) {
	file, err := os.ReadFile("../../VERSION")
	if err != nil {
		t.Fatal(err)
	}
	if got := Version() + "\n"; got != string(file) {
		t.Errorf("Version() = %q, but VERSION holds %q; run make generate", Version(), file)
	}
}
