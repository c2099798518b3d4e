package runner

import (
	"testing"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

func TestOnlyALargeFetchWithoutInputsGetsANote(t *testing.T) {
	testkit.Equal(t, "", fetchNote(nil, largeFetch))
	testkit.Equal(t, "", fetchNote([]string{"data"}, 2*largeFetch))
	s := &stepRun{cacheNote: "cache miss: the script changed", fetchNote: fetchNote(nil, 2*largeFetch)}
	testkit.Equal(t, "cache miss: the script changed; it fetched 2.0 GiB, as it has no inputs; list the files that it reads, or write inputs: []", s.note())
}
