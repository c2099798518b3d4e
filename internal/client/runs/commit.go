package runs

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/storage/git"
	"github.com/roiergasias/roiergasias/internal/storage/store"
	"github.com/roiergasias/roiergasias/internal/storage/tree"
	"github.com/roiergasias/roiergasias/internal/text/badutf8"
)

// RecordCommit annotates a new run with the commit of its code, which was just read from dir.
// It removes what the run's file or an earlier run said, since that was about other code.
func RecordCommit(workflow *v1alpha1.Workflow, dir string, code tree.Tree) {
	// If git cannot read the checkout, the run goes on without a commit. Selecting the code warns of such a checkout.
	head, _ := git.ReadHead(dir, code.Paths())
	for name, text := range map[string]string{
		v1alpha1.CommitAnnotation: head.Commit, v1alpha1.BranchAnnotation: badutf8.Show(head.Branch),
		v1alpha1.DirtyAnnotation: strconv.FormatBool(head.Dirty),
	} {
		if delete(workflow.Annotations, name); head.Commit != "" && text != "" {
			metav1.SetMetaDataAnnotation(&workflow.ObjectMeta, name, text)
		}
	}
}

// Maker describes the run as the results that it makes do.
func (r *Run) Maker() store.Maker {
	workflow, about := r.Workflow, plan.About(r.Workflow)
	return store.Maker{
		UID: string(workflow.UID), Name: workflow.Name, Namespace: workflow.Namespace, Code: about.Code, WholeCode: about.WholeCode,
		Commit: about.Commit, Branch: about.Branch, Dirty: about.Dirty,
	}
}

// ShortCommit gives a run's commit as git describe does, such as 3f9c2ab41d-dirty. It is "" if the run has none.
func ShortCommit(run store.Maker) string {
	short := run.Commit[:min(len(run.Commit), 10)]
	if run.Dirty {
		return short + "-dirty"
	}
	return short
}

// LongCommit gives a run's whole commit with its branch, or "".
func LongCommit(run store.Maker) string {
	text := run.Commit
	if run.Branch != "" {
		text += " on " + run.Branch
	}
	if run.Dirty {
		text += ", with uncommitted changes"
	}
	return text
}
