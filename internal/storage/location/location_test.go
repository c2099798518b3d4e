package location_test

import (
	"errors"
	"testing"

	"github.com/roiergasias/roiergasias/internal/storage/location"
)

func TestSpellingsOfOnePlaceAreEqual(t *testing.T) {
	for url, want := range map[string]string{
		"s3://b": "s3://b/", "s3://b/a//c": "s3://b/a//c", "file://./a//b/../c": "file://a/c",
		"file:///a/.": "file:///a/", "file:///": "file:///", "file://../a/": "file://../a/", "no url": "no url",
	} {
		if got := location.Canonical(url); got != want {
			t.Errorf("Canonical(%q) = %q; want %q", url, got, want)
		}
	}
}

func TestOnlyAStoreRefusesAQuestionMark(t *testing.T) {
	const url = "s3://ml/runs?region=eu-west-1"
	if u, err := location.Parse(url); err != nil || !u.SeemsToHaveOptions() {
		t.Errorf("Parse gave %+v, %v", u, err)
	}
	if _, err := location.ParseRoot(url); !errors.Is(err, location.ErrOptions) {
		t.Errorf("ParseRoot gave %v", err)
	}
}
