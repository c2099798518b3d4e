package code

import "fmt"

// String gives the cause and the fix, for a message.
func (e Exclusion) String() string {
	if e.Fix == "" {
		return fmt.Sprintf("the code leaves out %s (%s); get it with download", e.Path, e.Rule)
	}
	return fmt.Sprintf("the code leaves out %s (%s); add the line %s to .roiignore, or get it with download", e.Path, e.Rule, e.Fix)
}

// WhyHidden returns a function that says why a pattern matches no code in dir, or returns "".
func WhyHidden(dir string) func(pattern string) string {
	return func(pattern string) string {
		if exclusion, found := Hidden(dir, pattern); found {
			return exclusion.String()
		}
		return ""
	}
}
