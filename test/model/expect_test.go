package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// This file is the model's second half: sweeps, values, the cache and retry.

// A job is a step's script, run for one combination.
type job struct {
	axis   string
	sees   files
	value  string // The value that it reads.
	key    string // All that the cache goes by.
	cached bool
	mayRun bool // It may miss the cache for an empty directory, which the model does not know.
	ok     bool
}

// An outcome is what the model expects of one step in one run.
type outcome struct {
	jobs     []job
	ok, kept bool
	conflict bool
	passed   files
	values   map[string]string
	key      string // All that retry goes by.
}

// A world is what the model knows of a project.
type world struct {
	code     files
	run      int                // The current run, from 1.
	reshaped int                // The first run after files of the code were added or removed.
	cache    map[string]int     // The run that stored each key.
	earlier  map[*step]*outcome // In a retry, the steps that succeeded before.
}

// expect returns a step's outcome, given those of the steps before it. It is nil if the step is never reached.
func (w *world) expect(s *step, outcomes map[*step]*outcome) *outcome {
	passed, allKept := map[*step]files{}, true
	for _, a := range s.ancestors {
		if outcomes[a] == nil || !outcomes[a].ok {
			return nil
		}
		passed[a], allKept = outcomes[a].passed, allKept && outcomes[a].kept
	}
	o := &outcome{key: s.script()}
	if s.inputs != nil {
		o.key += s.narrow(w.code).String()
	}
	if old := w.earlier[s]; old != nil && allKept && old.key == o.key {
		return &outcome{ok: true, kept: true, passed: old.passed, values: old.values, key: old.key}
	}
	sees, ok := start(s, w.code, passed)
	if o.ok, o.conflict = ok, !ok; !ok {
		return o
	}
	value := ""
	if s.valueFrom != nil {
		value = outcomes[s.valueFrom].values[s.valueName]
	}
	var made []files
	var values []map[string]string
	for _, axis := range s.combinations() {
		j := job{axis: axis, sees: sees, value: value, key: fmt.Sprint(s.script(), sees, value, " ", axis)}
		fs, v := w.do(s, &j)
		made, values = append(made, fs), append(values, map[string]string{"v": v, "x": axis})
		o.jobs, o.ok = append(o.jobs, j), o.ok && j.ok
	}
	o.passed, o.values = gather(s, made, values)
	return o
}

// do runs a job. A hit in the cache gives what the script would give, in the same order of time.
func (w *world) do(s *step, j *job) (passed files, value string) {
	after, now := maps.Clone(j.sees), moment{run: w.run, step: s}
	if stored := w.cache[j.key]; stored > 0 && s.cache {
		j.cached, j.mayRun = true, stored < w.reshaped
		now.unknown = j.mayRun
		for name, f := range after {
			f.written.unknown = true
			after[name] = f
		}
	}
	value = s.act(after, s.told(j.axis), now)
	passed, j.ok = finish(s.outputs, j.sees, after)
	j.ok = j.ok && !s.broken
	return passed, value
}

// gather returns what later steps get of a step's jobs: the winner's, or everyone's by index.
func gather(s *step, made []files, values []map[string]string) (files, map[string]string) {
	if s.axis == nil {
		return made[0], values[0]
	}
	if s.best != "" {
		var scores []string
		for _, axis := range s.axis {
			scores = append(scores, s.told(axis))
		}
		winner := slices.Index(scores, map[string]string{"max": slices.Max(scores), "min": slices.Min(scores)}[s.best])
		return made[winner], values[winner]
	}
	all, lists := files{}, map[string][]string{}
	for i := range made {
		prefix := s.name + "/" + strconv.Itoa(i) + "/"
		for name, f := range made[i] {
			if f.link != "" {
				f.link = prefix + f.link
			}
			if f.changed = true; !f.gone {
				all[prefix+name] = f
			}
		}
		for name, text := range values[i] {
			lists[name] = append(lists[name], text)
		}
	}
	texts := map[string]string{}
	for name, list := range lists {
		text, _ := json.Marshal(list)
		texts[name] = string(text)
	}
	return all, texts
}

// String gives the names, texts and targets.
func (fs files) String() string {
	var b strings.Builder
	for _, name := range fs.names() {
		if f := fs[name]; f.link != "" {
			fmt.Fprintf(&b, "%s->%s ", name, f.link)
		} else {
			fmt.Fprintf(&b, "%s=%s ", name, f.text)
		}
	}
	return b.String()
}

// decided calls f, and returns the reason if the model gave up.
func decided(f func()) (why undecided) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if why, ok = r.(undecided); !ok {
				panic(r)
			}
		}
	}()
	f()
	return ""
}
