package notice

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/badutf8"
	"github.com/roiergasias/roiergasias/internal/text/clip"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// Slack asks for at most 4,000 bytes of text, and may split a longer message. These are the shares of its parts, once escaped.
const (
	messageRoom = 1000
	linesRoom   = 1500
	valuesRoom  = 600
	commandRoom = 500
)

// slackText puts all that a user or a script wrote into code blocks, where no mention or markup counts.
func (b *Body) slackText() string {
	run := "`" + b.Run + "`"
	if b.Namespace != "" {
		run += " in `" + b.Namespace + "`"
	}
	took := units.Duration(time.Duration(b.DurationSeconds) * time.Second)
	if b.DurationSeconds == 0 {
		took = "less than a second"
	}
	var lines []string
	block := func(title, text string, room int, cut func(string, int) string) {
		if text != "" {
			lines = append(lines, title, "```", escaped(text, room, cut), "```")
		}
	}
	switch {
	case b.CronWorkflow != "":
		lines = append(lines, "*Failed:* the schedule `"+b.CronWorkflow+"` in `"+b.Namespace+"` cannot look for new data, and starts no run until it can")
		block("Cause:", b.Message, messageRoom, clip.Head)
	case b.Event == v1alpha1.EventApproval:
		lines = append(lines, "*Approval needed:* step `"+b.WaitingStep+"` of "+run+" waits, after "+took)
	case b.Event == v1alpha1.EventFailed:
		lines = append(lines, "*Failed:* "+run+" after "+took)
		block("Cause:", b.Message, messageRoom, clip.Head)
	default:
		lines = append(lines, "*"+string(b.Event)+":* "+run+" after "+took)
	}
	if step := b.FailedStep; step != nil {
		block("Last lines of `"+step.Name+"`:", step.LastLines, linesRoom, clip.Tail)
	}
	var values []string
	for _, name := range slices.Sorted(maps.Keys(b.Values)) {
		values = append(values, name+" = "+b.Values[name])
	}
	block("Values:", strings.Join(values, "\n"), valuesRoom, clip.Head)
	block("Next:", printable(b.Command), commandRoom, clip.Head)
	return strings.Join(lines, "\n")
}

// Slack has entities for its three control characters, and no escape for a backtick, which would end the block.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// escaped cuts before it escapes, so that no entity is cut in two.
func escaped(text string, room int, cut func(string, int) string) string {
	for size := room; ; size -= size/8 + 1 {
		if result := slackEscaper.Replace(cut(text, size)); len(result) <= room {
			return result
		}
	}
}

// printable drops escape codes, and all control characters but newlines and tabs.
func printable(text string) string {
	text = strings.ReplaceAll(ansi.Strip(badutf8.Show(text)), "\r\n", "\n")
	return clip.Head(strings.TrimRight(strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return '\n'
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text), " \t\n"), v1alpha1.MaxMessage)
}
