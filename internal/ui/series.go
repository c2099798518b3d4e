package ui

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/roiergasias/roiergasias/internal/client/runs"
)

const (
	// mostPoints is more than a plot is wide.
	mostPoints = 600
	// mostCached bounds the steps whose curves are kept.
	mostCached = 2000
)

// point is the number of a write, from 1, and its value.
type point [2]float64

// curves holds the points of each value that a step wrote many times.
type curves map[string][]point

func curvesOf(series map[string][]string) curves {
	all := curves{}
	for name, writes := range series {
		var points []point
		for i, text := range writes {
			if value, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
				points = append(points, point{float64(i + 1), value})
			}
		}
		if len(points) > 1 {
			all[name] = thin(points)
		}
	}
	return all
}

// thin keeps the ends, and the least and the greatest of each stretch, so that no spike is lost.
func thin(points []point) []point {
	if len(points) <= mostPoints {
		return points
	}
	kept := []point{points[0]}
	for stretch := range slices.Chunk(points[1:len(points)-1], 2*len(points)/(mostPoints-2)+1) {
		low, high := stretch[0], stretch[0]
		for _, p := range stretch {
			if p[1] < low[1] {
				low = p
			}
			if p[1] > high[1] {
				high = p
			}
		}
		if low[0] > high[0] {
			low, high = high, low
		}
		kept = append(kept, low, high)
	}
	return slices.Compact(append(kept, points[len(points)-1]))
}

// curveCache saves reading each finished combination again whenever another finishes. A result never changes.
type curveCache struct {
	mu    sync.Mutex
	known map[string]curves
}

func (c *curveCache) get(ctx context.Context, t target) (curves, error) {
	key := string(t.Run.Workflow.UID) + "/" + t.step.String()
	c.mu.Lock()
	found, ok := c.known[key]
	c.mu.Unlock()
	if ok {
		return found, nil
	}
	result, err := t.Source.Result(ctx, t.Run, t.step)
	if err != nil {
		return nil, err
	}
	found = curvesOf(result.Series)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil || len(c.known) >= mostCached {
		c.known = map[string]curves{}
	}
	c.known[key] = found
	return found, nil
}

func (s *Server) values(w http.ResponseWriter, r *http.Request) error {
	t, err := s.target(r)
	if err != nil {
		return err
	}
	result, err := t.Source.Result(r.Context(), t.Run, t.step)
	if err != nil {
		return err
	}
	return reply(w, map[string]any{"values": result.Values, "series": curvesOf(result.Series)})
}

// stepsWithValues lists what may have curves in a row of a comparison of runs.
func stepsWithValues(run *runs.Run) []runs.Step {
	var steps []runs.Step
	for _, step := range run.Workflow.Status.Steps {
		lists := step.Matrix != nil && step.Matrix.Best == nil
		if (len(step.Values) > 0 || step.ValuesOmitted) && !lists {
			steps = append(steps, runs.Step{Name: step.Name})
		}
	}
	return steps
}
