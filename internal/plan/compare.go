package plan

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// This file says when two values are equal, and which comes first. Values are texts.

var numberPattern = regexp.MustCompile(`(?i)^([+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan))$`)

// number reads the text that scripts print for numbers, NaN included, as the nearest float.
func number(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	if !numberPattern.MatchString(text) {
		return 0, false
	}
	if strings.EqualFold(strings.TrimLeft(text, "+-"), "nan") {
		return math.NaN(), true // C prints -nan, which ParseFloat refuses.
	}
	value, _ := strconv.ParseFloat(text, 64) // The pattern leaves only overflow, which gives an infinity.
	return value, true
}

func isNaN(text string) bool {
	value, _ := number(text)
	return math.IsNaN(value)
}

// decimal is a number without rounding: sign × 0.digits × 10^exponent. Floats would confuse long ids.
// Fractions from math/big would take all memory for a hash such as 1e999999999999.
type decimal struct {
	sign     int
	infinite bool
	digits   string // with no zero at either end
	exponent *big.Int
}

// parseDecimal reads any number but NaN.
func parseDecimal(text string) (decimal, bool) {
	if value, ok := number(text); !ok || math.IsNaN(value) {
		return decimal{}, false
	}
	text = strings.ToLower(strings.TrimSpace(text))
	d := decimal{sign: 1, exponent: new(big.Int)}
	if text[0] == '-' {
		d.sign = -1
	}
	text = strings.TrimLeft(text, "+-")
	if d.infinite = text[0] == 'i'; d.infinite {
		return d, true
	}
	mantissa, exponent, _ := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{exponent: d.exponent}, true
	}
	d.digits = strings.TrimRight(digits, "0")
	d.exponent.SetString(cmp.Or(exponent, "0"), 10)
	d.exponent.Add(d.exponent, big.NewInt(int64(len(digits)-len(fraction))))
	return d, true
}

func (d decimal) compare(other decimal) int {
	switch {
	case d.sign != other.sign:
		return cmp.Compare(d.sign, other.sign)
	case d.infinite && !other.infinite:
		return d.sign
	case other.infinite && !d.infinite:
		return -d.sign
	}
	return d.sign * cmp.Or(d.exponent.Cmp(other.exponent), strings.Compare(d.digits, other.digits))
}

func boolean(text string) (value, ok bool) {
	value = strings.EqualFold(text, "true")
	return value, value || strings.EqualFold(text, "false")
}

// equalValues reports whether two values are the same text, the same finite number or the same boolean.
func equalValues(a, b string) bool {
	if _, ok := boolean(a); a == b || ok && strings.EqualFold(a, b) {
		return true
	}
	x, okX := parseDecimal(a)
	y, okY := parseDecimal(b)
	return okX && okY && !x.infinite && x.compare(y) == 0
}

// orderValues compares two numbers, two dates, two times of day, or two texts with no digit.
// Other values have no order: as text, 9.5% would come after 85.0%.
func orderValues(a, b string) (order int, ok bool) {
	_, numberA := number(a)
	_, numberB := number(b)
	if numberA && numberB {
		x, okX := parseDecimal(a)
		y, okY := parseDecimal(b)
		if !okX || !okY {
			return 0, false // As text, NaN would beat a best loss of inf.
		}
		return x.compare(y), true
	}
	if !hasDigit(a) && !hasDigit(b) {
		_, booleanA := boolean(a)
		if _, booleanB := boolean(b); booleanA && booleanB {
			a, b = strings.ToLower(a), strings.ToLower(b)
		}
		return strings.Compare(a, b), true
	}
	for _, parse := range []func(string) (time.Time, bool){parseDate, parseTimeOfDay} {
		x, okX := parse(a)
		if y, okY := parse(b); okX && okY {
			return x.Compare(y), true
		}
	}
	return 0, false
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// parseDate reads an ISO 8601 date, with or without a time. A space may stand for the T. With no zone it is UTC.
func parseDate(text string) (time.Time, bool) {
	text = strings.TrimSpace(text)
	if day, ok := parseWeek(text); ok {
		return day, true
	}
	if day, ok := parseAny(text, []string{time.DateOnly, "20060102", "2006-01", "2006-002"}, ""); ok {
		return day, true
	}
	return parseAny(strings.Replace(text, " ", "T", 1),
		[]string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02T15", "20060102T150405", "20060102T1504"}, zones...)
}

func parseTimeOfDay(text string) (time.Time, bool) {
	return parseAny(strings.TrimSpace(text), []string{time.TimeOnly, "15:04"}, zones...)
}

var zones = []string{"", "Z07:00", "Z0700", "Z07"}

func parseAny(text string, layouts []string, endings ...string) (time.Time, bool) {
	for _, layout := range layouts {
		for _, ending := range endings {
			if t, err := time.Parse(layout+ending, text); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

var weekPattern = regexp.MustCompile(`^([0-9]{4})-W(0[1-9]|[1-4][0-9]|5[0-3])(?:-([1-7]))?$`)

// parseWeek reads a date such as 2026-W05 or 2026-W05-3.
func parseWeek(text string) (time.Time, bool) {
	match := weekPattern.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, false
	}
	year, _ := strconv.Atoi(match[1])
	week, _ := strconv.Atoi(match[2])
	day, _ := strconv.Atoi(cmp.Or(match[3], "1"))
	fourth := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC) // It is always in week 1.
	sinceMonday := (int(fourth.Weekday()) + 6) % 7
	return fourth.AddDate(0, 0, 7*(week-1)+day-1-sinceMonday), true
}
