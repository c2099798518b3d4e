package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// answerTime is how long the operator has to notice a new object, a change of leader included.
const answerTime = 40 * time.Second

// restrictedPods lets the tests run in a namespace under the restricted Pod Security level.
// Steps run as our own user, which the namespace has just allowed.
const restrictedPods = `{"spec": {"template": {"spec": {
	"securityContext": {"runAsNonRoot": true, "runAsUser": %d, "seccompProfile": {"type": "RuntimeDefault"}},
	"containers": [{"name": "main", "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}}}]
}}}}`

// cluster is the namespace under test.
type cluster struct {
	client.Client
	image   string
	created []client.Object
}

// spec returns a workflow of the scripts, each in a segment of its own.
func (c *cluster) spec(scripts ...string) v1alpha1.WorkflowSpec {
	spec := v1alpha1.WorkflowSpec{}
	spec.Image = c.image
	spec.JobTemplate = &runtime.RawExtension{Raw: fmt.Appendf(nil, restrictedPods, os.Getuid())}
	for i, script := range scripts {
		spec.Steps = append(spec.Steps, v1alpha1.Step{Name: fmt.Sprintf("step-%d", i+1), Run: script, Isolate: true})
	}
	return spec
}

// submit creates obj and waits until the operator has answered.
func (c *cluster) submit(ctx context.Context, obj client.Object, answered func() bool) error {
	obj.SetGenerateName("scorecard-")
	if err := c.Create(ctx, obj); err != nil {
		return err
	}
	c.created = append(c.created, obj)
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	if err := c.await(ctx, obj, answered); err != nil {
		return fmt.Errorf("the operator did not answer: is it running, and watching this namespace? %w", err)
	}
	return nil
}

// run runs the scripts as a Workflow, which must end in the given phase.
func (c *cluster) run(ctx context.Context, want v1alpha1.Phase, scripts ...string) (*v1alpha1.Workflow, error) {
	return c.runSpec(ctx, want, c.spec(scripts...))
}

func (c *cluster) runSpec(ctx context.Context, want v1alpha1.Phase, spec v1alpha1.WorkflowSpec) (*v1alpha1.Workflow, error) {
	wf := &v1alpha1.Workflow{Spec: spec}
	if err := c.submit(ctx, wf, func() bool { return wf.Status.Phase != "" }); err != nil {
		return nil, err
	}
	err := c.await(ctx, wf, func() bool { return wf.Status.Phase.Final() })
	if err != nil || wf.Status.Phase != want {
		return nil, errors.Join(fmt.Errorf("the Workflow is %s, not %s: %s", wf.Status.Phase, want, wf.Status.Message), err)
	}
	return wf, nil
}

// await reads obj again and again until done.
func (c *cluster) await(ctx context.Context, obj client.Object, done func() bool) error {
	return poll(ctx, func(ctx context.Context) (bool, error) {
		if err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
			return false, err
		}
		return done(), nil
	})
}

func poll(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextCancel(ctx, time.Second, true, done)
}

// cleanUp has a deadline of its own, since the test's may have passed.
func (c *cluster) cleanUp() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var errs []error
	for _, obj := range c.created {
		errs = append(errs, client.IgnoreNotFound(c.Delete(ctx, obj)))
	}
	return errors.Join(errs...)
}
