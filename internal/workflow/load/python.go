package load

import (
	"github.com/roiergasias/roiergasias/internal/plan"
)

// CheckPython asks check about each file that a python field names. Its error is of type Errors.
func (d *Document) CheckPython(check func(file string) error) error {
	if problems := plan.CheckPythonFiles(d.Spec(), check); len(problems) > 0 {
		return d.sorted(d.placeInSpec(problems))
	}
	return nil
}
