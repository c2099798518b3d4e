package plan

// Once a spec is known to be invalid, the search for more mistakes covers only this many bytes of the costly kinds.
// These are no limits: a valid spec is always checked in full.
const (
	conditionBudget = 16 << 10
	podBudget       = 1 << 20
)

// costs counts the bytes that were checked after the first mistake.
type costs struct{ conditions, pods int }

// spend adds to one of the costs, if there is a mistake.
func (c *compiler) spend(cost *int, bytes int) {
	if len(c.Problems) > 0 {
		*cost += bytes
	}
}
