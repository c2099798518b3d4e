package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// results returns all the committed results, by step name and index.
func (r *Run) results(ctx context.Context) ([]Result, error) {
	results, err := loadAll[Result](ctx, r.store, r.dir(resultsDir), nil)
	return slices.SortedFunc(maps.Values(results), func(a, b Result) int { return compareSteps(a.Step, b.Step) }), err
}

func compareSteps(a, b Step) int {
	index := func(s Step) int {
		if s.Index == nil {
			return -1
		}
		return *s.Index
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(index(a), index(b)))
}

// logs lists the logs of all the run's steps, by step name, index and attempt.
func (r *Run) logs(ctx context.Context) ([]LogInfo, error) {
	keys, err := r.store.keys(ctx, r.dir(logsDir))
	var logs []LogInfo
	for _, k := range keys {
		name, number, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(k.key, r.dir(logsDir)), ".log"), ".")
		step, ok := parseStep(name)
		if attempt, err := strconv.Atoi(number); ok && err == nil {
			logs = append(logs, LogInfo{step, attempt, k.size})
		}
	}
	slices.SortFunc(logs, func(a, b LogInfo) int { return cmp.Or(compareSteps(a.Step, b.Step), a.Attempt-b.Attempt) })
	return logs, err
}
