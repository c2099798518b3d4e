package controllers

import (
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// This file classifies the errors with which the API server refuses to create an object.

// rejected reports whether the API server or a policy refuses an object's content.
func rejected(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// policyDenial matches the API server's message for a webhook or an admission policy. Those choose any status code.
var policyDenial = regexp.MustCompile(`admission webhook ".*" denied the request|ValidatingAdmissionPolicy '.*' .*denied request`)

func deniedByPolicy(err error) bool { return err != nil && policyDenial.MatchString(err.Error()) }

// malformed reports whether the API server will refuse an object on every retry.
func malformed(err error) bool { return rejected(err) && !deniedByPolicy(err) }

// refusedForNow reports whether a quota or a policy refuses an object, so that a retry may succeed.
// A webhook that does not answer gives an internal error.
func refusedForNow(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInternalError(err) || deniedByPolicy(err)
}

// A permanentError is a refusal that no retry can fix.
type permanentError struct{ error }
