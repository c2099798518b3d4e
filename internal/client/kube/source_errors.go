package kube

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/roiergasias/roiergasias/internal/client/runs"
	"github.com/roiergasias/roiergasias/internal/storage/location"
)

func (c *source) explain(err error, verb, resource, namespace string) error {
	return explainRequest(err, c.client.Config.Host, verb, resource, namespace)
}

// explainRequest turns the error of a request to the cluster at host into one line that says what to do.
// Callers deal with a missing object first, since a 404 here is taken for a missing resource type.
func explainRequest(err error, host, verb, resource, namespace string) error {
	host = location.Redact(host)
	var ours *runs.Error
	var status apierrors.APIStatus
	switch {
	case err == nil || errors.As(err, &ours) || errors.Is(err, context.Canceled):
		return err
	case apierrors.IsNotFound(err):
		return runs.Errorf(runs.ErrNotInstalled, "Roiergasias is not installed on the cluster at %s; install its operator, or use --local for runs on this machine", host)
	case apierrors.IsUnauthorized(err):
		return runs.Errorf(runs.ErrForbidden, "the cluster at %s refuses your credentials; log in again, or choose another --context", host)
	case apierrors.IsForbidden(err) && namespace == "":
		return runs.Errorf(runs.ErrForbidden, "you may not %s %s in all namespaces; choose one with -n", verb, resource)
	case apierrors.IsForbidden(err):
		role := "edit"
		if verb == "get" || verb == "list" || verb == "watch" {
			role = "view"
		}
		return runs.Errorf(runs.ErrForbidden, "you may not %s %s %s; ask an administrator for the %s role there, or choose another namespace with -n",
			verb, resource, where(namespace), role)
	case errors.As(err, &status) && status.Status().Code < 500 && !apierrors.IsTooManyRequests(err):
		return fmt.Errorf("the cluster refused to %s %s %s: %w", verb, resource, where(namespace), err)
	default:
		return runs.Errorf(runs.ErrUnreachable, "cannot reach the cluster at %s (%s); check your network and --context, or use --local for runs on this machine",
			host, rootCause(err))
	}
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
