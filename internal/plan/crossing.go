package plan

import (
	pathpkg "path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/roiergasias/roiergasias/internal/storage/tree"
)

// checkStoreNeed refuses a cluster run that cannot work without a store.
func (c *compiler) checkStoreNeed() {
	if c.options.Target != Cluster {
		return
	}
	if source := c.spec.Source; source != nil && source.Manifest != "" && c.spec.Store == nil {
		c.Fail(path{"source", "manifest"}, "code in a store needs spec.store")
	}
	if c.stored() {
		return
	}
	for _, step := range c.Steps {
		if step.Cache {
			c.FailKey(step.path.To("cache"), "the cache needs a store on a cluster; set spec.store")
		}
		if reader := c.distantReader(step); reader != nil {
			c.FailKey(step.path.To("outputs"),
				"the outputs of step %q reach %q in another pod, which needs a store; set spec.store, or narrow the inputs of %q",
				step.Name, reader.Name, reader.Name)
		}
	}
}

// distantReader returns a step in another segment that may start with the step's outputs.
func (c *compiler) distantReader(writer *Step) *Step {
	if len(writer.Outputs) == 0 {
		return nil
	}
	for _, reader := range c.order {
		if reader.Segment != writer.Segment && reader.ancestors.has(writer.Index) && reader.mayTake(writer) {
			return reader
		}
	}
	return nil
}

func (s *Step) mayTake(writer *Step) bool {
	return s.Inputs == nil || writer.mayWrite(tree.Including(s.Inputs))
}

// mayWrite reports whether the step may pass on a file that one of the globs matches.
func (s *Step) mayWrite(globs []string) bool {
	for _, output := range tree.Including(s.Outputs) {
		if s.Sweep() && s.Best == nil {
			output = s.OwnName() + "/*/" + output
		}
		for _, glob := range globs {
			if mayOverlap(pathpkg.Clean(glob), pathpkg.Clean(output)) {
				return true
			}
		}
	}
	return false
}

// mayOverlap is false only if no path can match both globs. A glob also takes what lies under its match.
func mayOverlap(a, b string) bool {
	if a == "." || b == "." || strings.Contains(a+b, "{") {
		return true
	}
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	for i := range min(len(as), len(bs)) {
		if as[i] == "**" || bs[i] == "**" {
			return true
		}
		if !partsOverlap(as[i], bs[i]) {
			return false
		}
	}
	return true
}

func partsOverlap(a, b string) bool {
	const special = `*?[]\`
	if !strings.ContainsAny(a, special) {
		a, b = b, a
	}
	if !strings.ContainsAny(b, special) {
		matches, err := doublestar.Match(a, b)
		return matches || err != nil
	}
	endA, endB := a[strings.LastIndexAny(a, special)+1:], b[strings.LastIndexAny(b, special)+1:]
	return strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA)
}
