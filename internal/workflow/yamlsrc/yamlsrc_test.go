package yamlsrc

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

const bom = string(byteOrderMark)

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "run: |\n  é/🚀\n  b\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"clean": clean, "CRLF": windows, "CR": strings.ReplaceAll(clean, "\n", "\r"), "BOM": bom + clean,
		"UTF-16LE":         inUTF16(binary.LittleEndian, bom+windows),
		"UTF-16BE":         inUTF16(binary.BigEndian, bom+clean),
		"empty documents":  "---\n# none\n---\n" + clean + "...\n---\n",
		"YAML 1.2":         "# first\n%YAML 1.2\n---\n" + clean,
		"JSON with ASCII":  "\t{\n\t\"run\":\t\"\\u00e9\\/\\ud83d\\ude80\\nb\\n\"\n}",
		"merges, in order": "<<: [{<<: {run: no}, run: \"é/🚀\\nb\\n\"}, {run: no}]",
	} {
		source, errs := Parse([]byte(text))
		if len(errs) > 0 || len(source.Documents) != 1 {
			t.Errorf("%s: %v", name, errs)
		} else if pair, _ := Lookup(source.Documents[0], "run"); pair.Value.Value != "é/🚀\nb\n" {
			t.Errorf("%s: read %q", name, pair.Value.Value)
		}
	}
}

func TestMistakesHaveAPlaceAndACause(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 30; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for _, c := range []struct{ text, place, cause string }{
		{"# nothing", "1:1", "empty"},
		{"a:\n\tb: c", "2:1", "tab"},
		{"a:\n  b: c\n\td: e", "3:1", "tab"},
		{"a: |\n  b\n\tc", "3:1", "tab"},
		{"a: b\nc: echo d: e", "2:10", "in quotes"},
		{"a: b\nc: 'd\ne: f", "2:4", "never closed"},
		{"a:\n  - b: c\n    d: e\n   f: g", "4:4", "indentation"},
		{"a: 'b' c\nlonger: d", "1:8", "whole value"},
		{"a: b\n'c: d\ne: f\ng: 'h'", "2:1", "key: value"},
		{"a: [['${{ b }}']", "1:17", "opened on line 1"},
		{"a: [b,\n  c\n\n", "2:4", "opened on line 1"},
		{strings.Repeat("#\n", maxSearched) + "a: b: c", fmt.Sprint(maxSearched+1, ":1"), "in quotes"},
		{"a: b\nc d\ne: f", "2:1", "key: value"},
		{"a:\n  b:c\n  d: e", "2:4", "a space must follow"},
		{"a:\u00a0b\nc: d", "1:3", "no-break"},
		{"```yaml\na: b\n```", "1:1", "Markdown fence"},
		{"{\n // note\n \"a\": {}\n}", "2:2", "comments start with #"},
		{"a: {b: ${{ params.x }}}", "1:9", "needs quotes"},
		{"a: b\nc: [d,\n  e\nf: g", "4:2", "opened on line 2"},
		{`a: "\d"`, "1:5", "single quotes"},
		{"a: b\nc: [*x]", "2:5", "unknown anchor"},
		{"a: b\nc: [*.csv]", "2:5", "quotes"},
		{"a: `id`", "1:4", "quotes"},
		{"a: ! grep x", "1:4", "quotes"},
		{"a: !Ref x", "1:4", "tag"},
		{"a: {{env:x}}", "1:5", "a key must be text"},
		{"a: 1\nb: 2\na: 3", "3:1", "first appears on line 1"},
		{"<<: text", "1:5", "merges maps"},
		{"a: b\nc: caf\xe9", "2:7", "not UTF-8"},
		{"é: \x1b", "1:4", "U+001B"},
		{"\xff\xfea", "1:1", "UTF-16"},
		{"\xff\xfe\x00\xd8a\x00", "1:1", "half a character"},
		{inUTF16(binary.LittleEndian, "a: b"), "1:1", "without a byte order mark"},
		{"# first\n" + bom + "---\na: b", "2:1", "files are joined"},
		{"\xff\xfe\x00\x00a\x00\x00\x00", "1:1", "UTF-32"},
		{"a: &a [*a]", "1:8", "its own anchor"},
		{bomb.String(), "6:22", "limit of 250000"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 20) + "]", "2:53", "limit of 16 MiB"},
		{strings.Repeat("[", 200) + strings.Repeat("]", 200), "1:100", "100 levels"},
		{strings.Repeat("[", 20000), "1:10001", "100 levels"},
		{strings.Repeat("[", MaxBytes), "1:1", "100 levels"},
		{strings.Repeat("#", MaxBytes+1), "1:1", "2 MiB"},
	} {
		_, errs := Parse([]byte(c.text))
		if len(errs) != 1 || fmt.Sprintf("%d:%d", errs[0].Line, errs[0].Column) != c.place || !strings.Contains(errs[0].Problem, c.cause) {
			t.Errorf("%.40q: got %v, want %q at %s", c.text, errs, c.cause, c.place)
		}
	}
}

func TestTheParserIsNotStoppedWithinTheLimits(t *testing.T) {
	list := func(item string, nodes int) string { return "[" + strings.Repeat(item, (MaxNodes-2)/nodes) + "]" }
	for name, text := range map[string]string{
		"lists":             list("[],", 1),
		"anchors":           list("&a [],", 1),
		"anchors and tags":  list("&a ! [],", 1),
		"anchors in maps":   list(`{"a":&a [],},`, 3),
		"anchors in blocks": strings.Repeat("- &a []\n", MaxNodes-2),
		"ends of documents": list("[],", 1) + strings.Repeat("\n...", 100_000),
		"directives":        strings.Repeat("%YAML 1.1\n--- []\n...\n", 1000) + "--- [" + strings.Repeat("[],", MaxNodes-1002) + "]",
	} {
		if _, errs := Parse([]byte(text)); len(errs) > 0 {
			t.Errorf("%s: %v", name, errs)
		}
	}
}

func TestTheParserIsStoppedFarPastTheLimits(t *testing.T) {
	// It would trip over the end.
	_, errs := Parse([]byte("[" + strings.Repeat("a,", 2*MaxNodes) + "`"))
	if len(errs) != 1 || errs[0].Problem != tooDense {
		t.Errorf("got %v", errs)
	}
}

func TestLookupAgreesWithPairs(t *testing.T) {
	source, errs := Parse([]byte("{<<: [{<<: {a: 1, b: 1, c: 1}, b: 2}, {c: 3, d: 3}], a: 4}"))
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	var got []string
	for _, pair := range Pairs(source.Documents[0]) {
		got = append(got, pair.Key.Value+pair.Value.Value)
		if found, ok := Lookup(source.Documents[0], pair.Key.Value); !ok || found != pair {
			t.Errorf("Lookup finds another %s", pair.Key.Value)
		}
	}
	if diff := cmp.Diff([]string{"a4", "b2", "c1", "d3"}, got); diff != "" {
		t.Error(diff)
	}
	if _, ok := Lookup(source.Documents[0], "<<"); ok {
		t.Error("Lookup takes << for an entry")
	}
}

func TestInsideFindsAnOffsetInEveryStyle(t *testing.T) {
	for _, text := range []string{
		"k: é a X", "k: a\n  b\n\n  c X", "k: 'it''s X'", `k: "\n\"\u00e9\\ \x41 X"`, "k: \"a\\\n  b X\"",
		"k: | # note\n  a\n\n    b X\n", "k: >-\n  a\n  b\n  X\n", "k: &name !!str |2\n    a\n  X\n", "k:\n  X",
	} {
		source, errs := Parse([]byte(text))
		if len(errs) > 0 {
			t.Fatal(errs)
		}
		n := source.Documents[0].Content[1]
		got := source.Offset(source.Inside(n, strings.Index(n.Value, "X")))
		if diff := cmp.Diff(strings.Index(text, "X"), got); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestPunctuationInABlockOfTextDoesNotCount(t *testing.T) {
	if _, errs := Parse([]byte("files:\n  data.csv: |\n" + strings.Repeat("    0,1,0,1,0,1,0,1,0,1,0\n\n", MaxPunctuation/10+1))); len(errs) > 0 {
		t.Error(errs)
	}
}
