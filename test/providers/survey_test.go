package providers_test

import (
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/internal/runner/transfer"
	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// checkSurvey holds a provider to the table of changes in docs/schedules.md, for a prefix and for one object.
func checkSurvey(t *testing.T, url string, creds bucket.Credentials) {
	t.Helper()
	b, err := bucket.Open(t.Context(), url, creds)
	testkit.Must(t, err)
	defer b.Close()
	last := map[string]string{}
	for _, c := range []struct {
		upload  string
		changed bool
	}{{"one", true}, {"", false}, {"two", true}, {"two", strings.HasPrefix(url, "azblob:")}} {
		if c.upload != "" {
			testkit.Must(t, b.WriteAll(t.Context(), "a", []byte(c.upload), nil))
		}
		for _, watched := range []string{url, url + "/a"} {
			var survey transfer.Survey
			testkit.Must(t, survey.Add(t.Context(), watched, creds))
			if changed := survey.Digest() != last[watched]; changed != c.changed || survey.Objects != 1 {
				t.Errorf("%s after the upload %q: changed is %t, with %d objects", watched, c.upload, changed, survey.Objects)
			}
			last[watched] = survey.Digest()
		}
	}
}
