package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
)

var (
	durationPattern = regexp.MustCompile(`^(0|([0-9]+([.][0-9]+)?(ms|s|m|h|d))+)$`)
	durationPart    = regexp.MustCompile(`([0-9.]+)(ms|s|m|h|d)`)
	durationUnits   = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
)

// ParseDuration reads a duration such as 90s, 1h30m or 7d.
func ParseDuration(text string) (time.Duration, error) {
	if !durationPattern.MatchString(text) {
		return 0, fmt.Errorf("%q is not a duration; write a number and a unit, such as 90s, 1h30m or 7d", text)
	}
	var total float64
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		amount, _ := strconv.ParseFloat(part[1], 64) // The pattern leaves only overflow, which gives +Inf.
		total += amount * float64(durationUnits[part[2]])
	}
	if total >= math.MaxInt64/2 {
		return 0, fmt.Errorf("the duration %s is too long", text)
	}
	return time.Duration(total), nil
}

// Duration writes a time span in at most two units: 40ms, 1.2s, 12s, 3m05s, 1h, 3d04h.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = max(d, 0); {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < 10*time.Second:
		return d.Truncate(100 * time.Millisecond).String()
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return twoUnits(d/time.Minute, "m", d%time.Minute/time.Second, "s")
	case d < day:
		return twoUnits(d/time.Hour, "h", d%time.Hour/time.Minute, "m")
	}
	return twoUnits(d/day, "d", d%day/time.Hour, "h")
}

func twoUnits(large time.Duration, largeUnit string, small time.Duration, smallUnit string) string {
	if small == 0 {
		return fmt.Sprintf("%d%s", large, largeUnit)
	}
	return fmt.Sprintf("%d%s%02d%s", large, largeUnit, small, smallUnit)
}
