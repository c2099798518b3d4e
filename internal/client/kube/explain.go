package kube

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/roiergasias/roiergasias/internal/client/runs"
)

var denial = regexp.MustCompile(`cannot (\w+) resource "([^"]+)"`)

// Explain turns the error of a request into one line that says what to do. It leaves other errors alone.
func (c *Client) Explain(err error) error {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if _, unanswered := errors.AsType[*url.Error](err); !answered && !unanswered {
		return err
	}
	if !answered {
		return c.explainOutage(err)
	}
	if match := denial.FindStringSubmatch(status.Error()); match != nil && apierrors.IsForbidden(err) {
		return explainRequest(err, c.Config.Host, match[1], match[2], c.Namespace)
	}
	details := status.Status().Details
	switch {
	case apierrors.IsNotFound(err) && details != nil && details.Kind == "namespaces":
		return refusal{runs.ErrBadRequest, fmt.Sprintf("there is no namespace %q; create it, or choose another with -n", details.Name)}
	case apierrors.IsAlreadyExists(err) && details != nil:
		return refusal{runs.ErrBadRequest, fmt.Sprintf("there is already a run %q in namespace %q; choose another --name, or delete it first", details.Name, c.Namespace)}
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsRequestEntityTooLargeError(err):
		return refusal{runs.ErrBadRequest, "the cluster refused it: " + strings.TrimSpace(status.Error())}
	case apierrors.IsUnauthorized(err), apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		return c.explainOutage(err)
	}
	return fmt.Errorf("the cluster answered: %w", err)
}

// explainOutage drops the advice to use --local, a flag that submit and doctor lack.
func (c *Client) explainOutage(err error) error {
	err = explainRequest(err, c.Config.Host, "", "", c.Namespace)
	message, _, _ := strings.Cut(err.Error(), ", or use --local")
	return refusal{err, message}
}

// refusal is an error of one of the kinds of package runs.
type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

// Ping fails if the cluster gives no answer, of any kind, within a time.
func (c *Client) Ping(ctx context.Context, within time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	err := c.Core.RESTClient().Get().AbsPath("/version").MaxRetries(0).Do(ctx).Error()
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return nil
	}
	return c.Explain(err)
}
