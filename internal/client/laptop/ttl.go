package laptop

import (
	"context"
	"fmt"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/text/units"
)

// expire deletes a run that is past its ttlAfterFinished, and then returns ErrNotFound. A laptop has no
// operator to do so on time, so the next process that reads the run does it.
func (p *Project) expire(wf *v1alpha1.Workflow) error {
	ended := wf.Status.CompletionTime
	if wf.Spec.TTLAfterFinished == "" || ended == nil {
		return nil
	}
	if ttl, err := units.ParseDuration(wf.Spec.TTLAfterFinished); err == nil && time.Since(ended.Time) >= ttl {
		_ = p.remove(context.Background(), wf.Name, wf) // A reader who cannot write still does not see it.
		return fmt.Errorf("run %s: %w", wf.Name, ErrNotFound)
	}
	return nil
}
