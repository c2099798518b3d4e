package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/workflow/legacy"
	"github.com/roiergasias/roiergasias/internal/workflow/legacy/action"
)

// task is the part of a version 0.1 file that one step runs.
type task struct {
	actions func() []action.Action
	text    func() string
}

// declareTasks makes a step of each task if they all name a node, and else one step of the whole file.
func (c *compiler) declareTasks() bool {
	source, at := c.spec.WorkflowYAML, path{"workflowYAML", "yaml"}
	if len(c.spec.Steps) > 0 {
		c.FailKey(path{"steps"}, "give one of steps and workflowYAML")
	}
	if len(c.spec.Finally) > 0 {
		c.FailKey(path{"finally"}, "finally goes with steps, not with workflowYAML")
	}
	if len(c.spec.Env) > 0 {
		c.FailKey(path{"env"}, "env goes with steps; a version 0.1 file sets its variables under environment")
	}
	if c.options.Target == Cluster && (source.Name == "" || len(validation.IsConfigMapKey(source.Name+".yaml")) > 0) {
		c.Fail(path{"workflowYAML", "name"}, "%q cannot name the file; use letters, digits, hyphens, underscores and dots", source.Name)
	}
	if c.options.Target == Cluster && !c.Within(at, len(source.YAML), maxScript, "bytes") {
		return false
	}
	file, err := legacy.Parse([]byte(source.YAML))
	if err != nil {
		c.Fail(at, "%v", err)
		return false
	}
	if !file.Split() || len(file.Tasks) > MaxSteps && c.options.Target == Laptop {
		if !file.Split() && slices.ContainsFunc(file.Tasks, func(t legacy.Task) bool { return t.Node != "" }) {
			c.warn(nil, "not every task names a node, so the file runs as one segment and its nodes are ignored; give every task a node to split it")
		}
		c.declare(&v1alpha1.Step{Name: "tasks"}, at).task = &task{file.AllActions, func() string { return source.YAML }}
		return true
	}
	if !c.Within(at, len(file.Tasks), MaxSteps, "tasks") {
		return false
	}
	for i, t := range file.Tasks {
		step := &v1alpha1.Step{Name: fmt.Sprintf("task-%d", i+1), PodSettings: v1alpha1.PodSettings{Node: t.Node}}
		c.declare(step, at).task = &task{
			actions: func() []action.Action { return file.Actions(i) },
			text:    func() string { return file.TaskFile(i) },
		}
	}
	return true
}
