package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/storage/location"
)

// denial matches the API server's message for a missing permission, whose status has no field for the verb.
var denial = regexp.MustCompile(`cannot (\w+) resource "([^"]+)"`)

// Explain turns the error of any request into one line that says what to do. It leaves other errors alone.
func (c *Client) Explain(err error) error {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if _, unanswered := errors.AsType[*url.Error](err); !answered && !unanswered {
		return err
	}
	if !answered || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) {
		return c.explainRequest(err, "", "", c.Namespace)
	}
	if match := denial.FindStringSubmatch(status.Error()); match != nil && apierrors.IsForbidden(err) {
		return c.explainRequest(err, match[1], match[2], c.Namespace)
	}
	details := status.Status().Details
	switch {
	case apierrors.IsNotFound(err) && details != nil && details.Kind == "namespaces":
		return runs.Errorf(runs.ErrBadRequest, "there is no namespace %q", details.Name).WithAdvice("create it, or choose another with -n")
	case apierrors.IsAlreadyExists(err) && details != nil:
		return runs.Errorf(runs.ErrBadRequest, "there is already a run %q in namespace %q", details.Name, c.Namespace).
			WithAdvice("choose another --name, or delete it first")
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		return runs.Errorf(runs.ErrBadRequest, "the cluster refused it: %s", strings.TrimSpace(status.Error()))
	}
	return fmt.Errorf("the cluster answered: %w", err)
}

// explainRequest explains the error of a known request. It takes a 404 for a missing resource type, so
// callers must handle a missing object first.
func (c *Client) explainRequest(err error, verb, resource, namespace string) error {
	host := location.Redact(c.Config.Host)
	_, explained := errors.AsType[*runs.Error](err)
	var status apierrors.APIStatus
	switch {
	case err == nil || explained || errors.Is(err, context.Canceled):
		return err
	case apierrors.IsNotFound(err):
		return runs.Errorf(runs.ErrNotInstalled, "Roiergasias is not installed on the cluster at %s", host).WithAdvice("install its operator")
	case apierrors.IsUnauthorized(err):
		return runs.Errorf(runs.ErrForbidden, "the cluster at %s refuses your credentials", host).WithAdvice("log in again, or choose another --context")
	case apierrors.IsForbidden(err) && namespace == "":
		return runs.Errorf(runs.ErrForbidden, "you may not %s %s in all namespaces", verb, resource).WithAdvice("choose one with -n")
	case apierrors.IsForbidden(err):
		role := "edit"
		if verb == "get" || verb == "list" || verb == "watch" {
			role = "view"
		}
		return runs.Errorf(runs.ErrForbidden, "you may not %s %s %s", verb, resource, where(namespace)).
			WithAdvice("ask an administrator for the %s role there, or choose another namespace with -n", role)
	case errors.As(err, &status) && status.Status().Code < 500 && !apierrors.IsTooManyRequests(err):
		return fmt.Errorf("the cluster refused to %s %s %s: %w", verb, resource, where(namespace), err)
	default:
		return runs.Errorf(runs.ErrUnreachable, "cannot reach the cluster at %s (%s)", host, rootCause(err)).WithAdvice("check your network and --context")
	}
}

// explain also suggests --local, a flag that only the commands that read runs have.
func (c *source) explain(err error, verb, resource, namespace string) error {
	err = c.client.explainRequest(err, verb, resource, namespace)
	if e, ok := errors.AsType[*runs.Error](err); ok && (errors.Is(e, runs.ErrNotInstalled) || errors.Is(e, runs.ErrUnreachable)) {
		return e.WithAdvice("%s, or use --local for runs on this machine", e.Advice)
	}
	return err
}

// rootCause leaves out the request's URL and the addresses, which say nothing new.
func rootCause(err error) string {
	var request *url.Error
	if errors.As(err, &request) {
		if request.Timeout() {
			return "no answer in time"
		}
		err = request.Err
	}
	var dial *net.OpError
	if errors.As(err, &dial) {
		err = dial.Err
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimPrefix(line, "connect: ")
}
