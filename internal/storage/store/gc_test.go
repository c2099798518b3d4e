package store

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

func existing(uids ...string) GCOptions {
	return GCOptions{Origin: "here", Exists: func(_ context.Context, r RunRecord) (bool, error) {
		return slices.Contains(uids, r.UID), nil
	}}
}

func uidsOf(records []RunRecord) []string {
	var uids []string
	for _, r := range records {
		uids = append(uids, r.UID)
	}
	slices.Sort(uids)
	return uids
}

func TestGCRemovesOnlyWhatNothingRefersTo(t *testing.T) {
	inEachStore(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		filesOf := func(uid string) files { return files{"own": uid, "shared": large(1)} }
		manifests := map[string]tree.Digest{}
		for _, record := range []RunRecord{
			{UID: "live", Origin: "here", Reuses: []string{"reused"}},
			{UID: "reused", Origin: "here", Reuses: []string{"reused-twice", "live"}},
			{UID: "reused-twice", Origin: "here"},
			{UID: "foreign", Origin: "there"},
			{UID: "nameless"},
			{UID: "deleted", Origin: "here"},
		} {
			run := got(s.Begin(ctx, record))(t)
			manifests[record.UID], _ = filesOf(record.UID).put(t, run)
			got(run.Commit(ctx, train, Result{Outputs: manifests[record.UID]}))(t)
			testkit.Must(t, got(run.NewLog(ctx, train, t.TempDir()))(t).Close(ctx))
		}
		testkit.Must(t, s.write(ctx, blobsDir+"not-ours", nil))
		count := func() int { return len(got(s.keys(ctx, "v1/"))(t)) }
		before, opts := count(), existing("live")

		opts.OlderThan = time.Hour
		testkit.Alike(t, 0, got(s.GC(ctx, opts))(t).Bytes)
		opts.OlderThan, opts.DryRun = 0, true
		planned := got(s.GC(ctx, opts))(t)
		testkit.Alike(t, before, count())
		opts.DryRun = false
		testkit.Alike(t, planned, got(s.GC(ctx, opts))(t))

		testkit.Alike(t, []string{"deleted"}, uidsOf(planned.Runs))
		testkit.Alike(t, 2, planned.Objects)
		testkit.Alike(t, before-2-4, count()) // and its record, pin, result and log
		delete(manifests, "deleted")
		for uid := range manifests {
			filesOf(uid).areStored(t, s, got(s.Run(uid).Result(ctx, train))(t).Outputs)
		}
	})
}

func TestACacheEntryLastsWhileItIsUsed(t *testing.T) {
	s, ctx, f := dirStore(t), t.Context(), files{"model": "1"}
	old := time.Now().Add(-48 * time.Hour)
	run := got(s.Begin(ctx, RunRecord{UID: "gone", Origin: "here", Created: old}))(t)
	manifest, _ := f.put(t, run)
	used, unused, foreign := tree.DigestOf([]byte("used")), tree.DigestOf([]byte("unused")), tree.DigestOf([]byte("foreign"))
	for key, origin := range map[tree.Digest]string{used: "here", unused: "here", foreign: "there"} {
		entry := cacheEntry{lastUse: lastUse{old, "gone", origin}}
		if key == used {
			entry.Result.Outputs = manifest
		}
		testkit.Must(t, s.save(ctx, cacheKey(key), entry))
	}
	got(run.Cached(ctx, used))(t)
	age(t, s, old)

	opts := existing()
	opts.OlderThan = time.Hour
	report := got(s.GC(ctx, opts))(t)
	testkit.Alike(t, []int{1, 1, 0}, []int{len(report.Runs), report.CacheEntries, report.Objects})
	next := begin(t, s, "next")
	f.areStored(t, s, got(next.Cached(ctx, used))(t).Outputs)
	_, err := next.Cached(ctx, unused)
	failsWith(t, err, ErrNotFound)

	testkit.Alike(t, 0, got(s.GC(ctx, existing("next")))(t).CacheEntries)
	testkit.Alike(t, 0, got(s.GC(ctx, existing()))(t).KeptObjects)
	got(begin(t, s, "last").Cached(ctx, foreign))(t)
}

func age(t *testing.T, s *Store, to time.Time) {
	for _, k := range got(s.keys(t.Context(), "v1/"))(t) {
		testkit.Must(t, os.Chtimes(filepath.Join(s.String(), k.key), to, to))
	}
}

func TestStagedCodeLastsAsLongAsItsOwner(t *testing.T) {
	s, ctx, code := dirStore(t), t.Context(), files{"a.py": "1", "b.py": "2"}
	staged := got(s.Stage(ctx))(t)
	manifest, _ := code.put(t, staged)
	testkit.Alike(t, 0, got(s.GC(ctx, existing()))(t).Objects)
	got(s.Begin(ctx, RunRecord{UID: "cron", Origin: "here", Code: manifest}))(t)
	testkit.Must(t, s.DeleteRun(ctx, staged.UID()))
	testkit.Alike(t, 0, got(s.GC(ctx, existing("cron")))(t).Objects)
	opts := existing()
	opts.Keep = []tree.Digest{manifest}
	testkit.Alike(t, 0, got(s.GC(ctx, opts))(t).Objects)
	code.areStored(t, s, manifest)

	code.put(t, got(s.Begin(ctx, RunRecord{UID: "staged", Expires: time.Now().Add(-time.Second)}))(t))
	testkit.Alike(t, 2, got(s.GC(ctx, existing()))(t).Objects)
}

func TestDeleteRunSparesARunThatIsReused(t *testing.T) {
	s, ctx := dirStore(t), t.Context()
	files{"a": "1"}.put(t, begin(t, s, "first"))
	begin(t, s, "second", "first")
	testkit.Must(t, s.DeleteRun(ctx, "first"))
	testkit.Alike(t, []string{"first", "second"}, uidsOf(got(s.Runs(ctx))(t)))
	testkit.Must(t, s.DeleteRun(ctx, "second"))
	testkit.Must(t, s.DeleteRun(ctx, "first"))
	testkit.Must(t, s.DeleteRun(ctx, "never"))
	got(s.GC(ctx, GCOptions{}))(t)
	testkit.Alike(t, 0, len(got(s.keys(ctx, "v1/"))(t)))
}

func TestGCSeesAReuseThatBeginsWhileItAsks(t *testing.T) {
	s := dirStore(t)
	files{"a": "1"}.put(t, begin(t, s, "first"))
	report := got(s.GC(t.Context(), GCOptions{Origin: "here", Exists: func(context.Context, RunRecord) (bool, error) {
		begin(t, s, "second", "first")
		return false, nil
	}}))(t)
	testkit.Alike(t, 0, report.Bytes)
}

func TestLeftoversGoAfterADay(t *testing.T) {
	s, ctx := dirStore(t), t.Context()
	run := begin(t, s, "run")
	testkit.Must(t, s.DeleteRun(ctx, "run"))
	files{"late": "1"}.put(t, run)
	testkit.Must(t, s.write(ctx, tempDir+"half", []byte("x")))
	testkit.Alike(t, 0, got(s.GC(ctx, GCOptions{}))(t).Bytes)
	age(t, s, time.Now().Add(-orphanAge-time.Minute))
	got(s.GC(ctx, GCOptions{}))(t)
	testkit.Alike(t, 0, len(got(s.keys(ctx, "v1/"))(t)))
}

func TestGCStopsAtAPinThatItCannotRead(t *testing.T) {
	for _, content := range []string{"torn", `{"version":2}`} {
		s, f := dirStore(t), files{"a": "1"}
		manifest, _ := f.put(t, begin(t, s, "run"))
		pin := got(s.keys(t.Context(), pinsDir))(t)[0].key
		testkit.Must(t, s.write(t.Context(), pin, []byte(content)))
		_, err := s.GC(t.Context(), existing("run"))
		says(t, err, pin)
		f.areStored(t, s, manifest)
	}
}
