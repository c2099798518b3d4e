package terminal

import (
	"strings"
	"time"
)

// Bar returns a progress bar.
func Bar(done, total int64) string {
	const width = 12
	full := 0
	if total > 0 {
		full = int(float64(min(max(done, 0), total)) / float64(total) * width)
	}
	return strings.Repeat("█", full) + strings.Repeat("░", width-full)
}

// Spinner returns the frame of a spinner for a moment.
func Spinner(now time.Time) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[now.UnixMilli()/frameTime.Milliseconds()%int64(len(frames))])
}
