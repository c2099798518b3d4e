package plan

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
