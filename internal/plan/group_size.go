package plan

import (
	"errors"

	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// Ranks returns the size of a group, if the params decide it. It is 0 if only the run can, and for any other step.
func (s *Step) Ranks(params map[string]string) int {
	count, _ := s.replicas(func(r ref.Ref) (string, error) {
		if r.Kind != ref.Params {
			return "", errors.ErrUnsupported
		}
		return params[r.Name], nil
	})
	return count
}
