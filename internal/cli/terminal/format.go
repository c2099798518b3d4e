package terminal

import (
	"fmt"
	"strings"
	"time"
)

// Duration returns a time span in its two largest units: 40ms, 1.2s, 12s, 3m05s, 2h07m, 3d04h.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Truncate(100*time.Millisecond).Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
}

// Bytes returns a size in binary units: 512 B, 1.5 KiB, 3.0 GiB.
func Bytes(n int64) string {
	if n < 1<<10 {
		return fmt.Sprintf("%d B", n)
	}
	size, unit := float64(n)/(1<<10), 0
	for size >= 1<<10 {
		size, unit = size/(1<<10), unit+1
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}

// Count returns a number with its noun: 1 file, 2 files.
func Count[N int | int32 | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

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
