package ref

import (
	"regexp"
	"strings"
)

const (
	opening = "${{"
	closing = "}}"
	escaped = "$" + opening
)

// Use is one reference in a text, which it fills from byte Offset up to End.
type Use struct {
	Ref         Ref
	Offset, End int
}

// Scan returns every reference in text and every malformed one, in order.
func Scan(text string) ([]Use, []Error) {
	var uses []Use
	var errs []Error
	for at := 0; ; {
		i := strings.Index(text[at:], opening)
		if i < 0 {
			return uses, errs
		}
		start := at + i
		at = start + len(opening)
		if start > 0 && text[start-1] == '$' {
			continue
		}
		inside, ok := untilClosing(text[at:])
		if !ok {
			errs = append(errs, Error{start, "${{ is not closed by }} on its line; $${{ gives a literal ${{"})
			continue
		}
		at += len(inside) + len(closing)
		if r, err := Parse(strings.Trim(inside, " \t")); err != nil {
			errs = append(errs, Error{start, err.Error()})
		} else {
			uses = append(uses, Use{r, start, at})
		}
	}
}

// untilClosing gives up at the next opening, which keeps Scan linear.
func untilClosing(text string) (string, bool) {
	for i := 0; i < len(text) && text[i] != '\n' && !strings.HasPrefix(text[i:], opening); i++ {
		if strings.HasPrefix(text[i:], closing) {
			return text[:i], true
		}
	}
	return "", false
}

// Find returns the references in text, in order, repeats included.
// The error is the Error for the first malformed one.
func Find(text string) ([]Ref, error) {
	uses, errs := Scan(text)
	if len(errs) > 0 {
		return nil, errs[0]
	}
	var refs []Ref
	for _, use := range uses {
		refs = append(refs, use.Ref)
	}
	return refs, nil
}

// Expand replaces each reference with its value and undoes escapes. Values are not scanned again.
// The error is an Error, or the one that lookup returned.
func Expand(text string, lookup func(Ref) (string, error)) (string, error) {
	if !strings.Contains(text, "${{") {
		return text, nil
	}
	uses, errs := Scan(text)
	if len(errs) > 0 {
		return "", errs[0]
	}
	var failure error
	filled := Replace(text, uses, func(r Ref) (value string) {
		if failure == nil {
			value, failure = lookup(r)
		}
		return value
	})
	if failure != nil {
		return "", failure
	}
	return filled, nil
}

// Replace is Expand for a text that was scanned already. All but the uses stays text, even a malformed reference.
func Replace(text string, uses []Use, value func(Ref) string) string {
	var out strings.Builder
	at := 0
	for _, use := range uses {
		out.WriteString(Unescape(text[at:use.Offset]))
		out.WriteString(value(use.Ref))
		at = use.End
	}
	out.WriteString(Unescape(text[at:]))
	return out.String()
}

// Unescape turns each $${{ into ${{, in text that lies between references.
func Unescape(text string) string { return strings.ReplaceAll(text, escaped, opening) }

var integerPattern = regexp.MustCompile(`^([-+]?)0*([0-9]+)$`)

// Integer returns a value as a script's arithmetic gets it: without leading zeros, which a shell would read as octal.
func Integer(value string) (text string, ok bool) {
	parts := integerPattern.FindStringSubmatch(value)
	if parts == nil {
		return "", false
	}
	return parts[1] + parts[2], true
}

// Only returns the reference in text, if text is one reference and nothing else.
func Only(text string) (Ref, bool) {
	if uses, _ := Scan(text); len(uses) == 1 && uses[0].Offset == 0 && uses[0].End == len(text) {
		return uses[0].Ref, true
	}
	return Ref{}, false
}

// Braced returns the reference as it is written in a text.
func (r Ref) Braced() string { return opening + " " + r.String() + " " + closing }
