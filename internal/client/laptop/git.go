package laptop

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/roiergasias/roiergasias/internal/runner"
	"github.com/roiergasias/roiergasias/internal/storage/git"
)

// Workspaces are inside the user's checkout, and git searches upwards for its repository. So each segment
// gets a repository of its own, just above its workspace, and git may not search past the state directory.

// prepareGit starts to read the user's checkout, while the code is being stored.
func (d *driver) prepareGit() {
	dir, project, hasWorkspaces := filepath.Join(d.record.work(), "git"), d.project.dir, d.wf.Spec.WorkflowYAML == nil
	d.sandbox = sync.OnceValues(func() (*git.Sandbox, error) {
		if !hasWorkspaces {
			return nil, nil
		}
		return git.NewSandbox(dir, project, runner.WorkspaceDir)
	})
	go func() { _, _ = d.sandbox() }() // placeGit reports the error.
}

// placeGit gives a segment its repository.
func (d *driver) placeGit(scratch string) {
	sandbox, err := d.sandbox()
	if err == nil {
		err = sandbox.Place(scratch)
	}
	if err != nil {
		d.console.notice("git will find no repository in the workspace: %v", err)
	}
}

// stepEnviron returns the variables that a segment's scripts inherit.
func (d *driver) stepEnviron(a *attempt) []string {
	environ := d.Environ
	if environ == nil {
		environ = os.Environ()
	}
	if d.wf.Spec.WorkflowYAML != nil && a.work.CodeManifest == "" {
		return environ // Such version 0.1 tasks run in the user's own directory.
	}
	return git.Confine(environ, d.project.state)
}
