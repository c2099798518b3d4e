package podlog

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"
)

type line struct {
	stamp time.Time
	text  string
}

// serve answers as the kubelet does.
func serve(lines []line, since time.Time) []byte {
	var out bytes.Buffer
	for _, l := range lines {
		if !l.stamp.Before(since) {
			out.WriteString(l.stamp.Format("2006-01-02T15:04:05.000000000Z07:00 ") + l.text)
		}
	}
	return out.Bytes()
}

func TestEachByteArrivesOnceWhereverTheConnectionBreaks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines []line
		var want strings.Builder
		now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
		for i := range rapid.IntRange(1, 20).Draw(t, "lines") {
			now = now.Add(rapid.SampledFrom([]time.Duration{0, 1, time.Second / 3, 3 * time.Second}).Draw(t, "gap"))
			late := rapid.SampledFrom([]time.Duration{0, time.Millisecond}).Draw(t, "late")
			text := strings.Repeat(string(rune('a'+i))+" ", rapid.SampledFrom([]int{0, 3, 20_000}).Draw(t, "size")) + "\n"
			lines = append(lines, line{now.Add(-late), text})
			want.WriteString(text)
		}
		var cursor Cursor
		var got bytes.Buffer
		emit := func(piece []byte) { got.Write(piece) }
		for range rapid.IntRange(0, 6).Draw(t, "breaks") {
			answer := serve(lines, cursor.Since())
			cut := bytes.NewReader(answer[:rapid.IntRange(0, len(answer)).Draw(t, "cut")])
			if cursor.Copy(io.MultiReader(cut, iotest.ErrReader(io.ErrUnexpectedEOF)), emit) == nil {
				t.Fatal("a broken connection gave no error")
			}
		}
		if err := cursor.Copy(bytes.NewReader(serve(lines, cursor.Since())), emit); err != nil {
			t.Fatal(err)
		}
		if got.String() != want.String() {
			t.Fatalf("got %d bytes, want %d", got.Len(), want.Len())
		}
		if cursor.mayHaveGap || cursor.mark(int64(len(lines))) != 0 {
			t.Fatal("a whole log is said to have a gap")
		}
	})
}

func TestNothingIsSkippedAfterTheLogRotates(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var cursor Cursor
	var got bytes.Buffer
	for _, file := range [][]line{{{start, "one\n"}}, {{start.Add(time.Millisecond), "two, with no end"}}} {
		if err := cursor.Copy(bytes.NewReader(serve(file, cursor.Since())), func(piece []byte) { got.Write(piece) }); err != nil {
			t.Fatal(err)
		}
	}
	if want := "one\ntwo, with no end"; got.String() != want {
		t.Errorf("got %q, want %q", got.String(), want)
	}
	if !cursor.mayHaveGap {
		t.Error("the end of the first file may never have been read")
	}
}
