package kube

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// pinTimeout is how long a submit waits for registries.
const pinTimeout = 3 * time.Second

// pinBackoff repeats a request that a busy registry refused, well within pinTimeout.
var pinBackoff = remote.Backoff{Duration: 100 * time.Millisecond, Factor: 3, Steps: 3}

// Pin is the result of looking up one image.
type Pin struct {
	Image string
	// Pinned is the image with its digest. It is empty if Err says why not.
	Pinned string
	Err    error
}

// PinImages adds a digest to the image of each step with cache, so that a moved tag is a cache miss. Every use
// of that image gets the digest, so steps that shared a pod still do. If a registry does not answer, the
// digest comes from earlier, which may be nil. Without one there, the image stays as it is.
func PinImages(ctx context.Context, spec, earlier *v1alpha1.WorkflowSpec) []Pin {
	ctx, cancel := context.WithTimeout(ctx, pinTimeout)
	defer cancel()
	images := cachedImages(spec)
	pins := make([]Pin, len(images))
	var lookups sync.WaitGroup
	for i, image := range images {
		lookups.Go(func() { pins[i] = lookUp(ctx, image, earlier) })
	}
	lookups.Wait()
	for _, pin := range pins {
		if pin.Err != nil {
			continue
		}
		for _, settings := range allPodSettings(spec) {
			if settings.Image == pin.Image {
				settings.Image = pin.Pinned
			}
			if template, first := firstContainer(settings.JobTemplate); first["image"] == pin.Image {
				first["image"] = pin.Pinned
				raw, _ := json.Marshal(template) // It came from JSON.
				settings.JobTemplate = &runtime.RawExtension{Raw: raw}
			}
		}
	}
	return pins
}

func lookUp(ctx context.Context, image string, earlier *v1alpha1.WorkflowSpec) Pin {
	digest, err := registryDigest(ctx, image)
	if err == nil {
		return Pin{Image: image, Pinned: image + "@" + digest}
	}
	if earlier != nil {
		for _, settings := range allPodSettings(earlier) {
			if known := imageOf(settings); strings.HasPrefix(known, image+"@") {
				return Pin{Image: image, Pinned: known}
			}
		}
	}
	return Pin{Image: image, Err: err}
}

func registryDigest(ctx context.Context, image string) (string, error) {
	if strings.Contains(image, "${{") {
		return "", errors.New("it holds a reference")
	}
	parsed, err := name.ParseReference(fromHere(image))
	if err != nil {
		return "", err
	}
	found, err := remote.Head(parsed, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain),
		remote.WithRetryBackoff(pinBackoff), remote.WithRetryStatusCodes(http.StatusRequestTimeout, http.StatusTooManyRequests,
			http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout))
	if err != nil {
		return "", err
	}
	return found.Digest.String(), nil
}

// fromHere names an image as this machine reaches it, which for a local cluster's registry may be at another port.
func fromHere(image string) string {
	there, here, _ := strings.Cut(os.Getenv("ROI_REGISTRY_ALIAS"), "=")
	if rest, found := strings.CutPrefix(image, there+"/"); found && here != "" {
		return here + "/" + rest
	}
	return image
}

func cachedImages(spec *v1alpha1.WorkflowSpec) []string {
	var images []string
	for _, step := range slices.Concat(spec.Steps, spec.Finally) {
		image := cmp.Or(imageOf(&step.PodSettings), imageOf(&spec.PodSettings))
		if step.Cache && image != "" && !hasDigest(image, spec.Params) && !slices.Contains(images, image) {
			images = append(images, image)
		}
	}
	return images
}

// hasDigest reports whether an image has a digest, in itself or in a param that it reads.
func hasDigest(image string, params map[string]string) bool {
	references, _ := ref.Find(image) // The planner has checked them.
	return strings.Contains(image, "@") ||
		slices.ContainsFunc(references, func(r ref.Ref) bool { return r.Kind == ref.Params && strings.Contains(params[r.Name], "@") })
}

func imageOf(settings *v1alpha1.PodSettings) string {
	_, first := firstContainer(settings.JobTemplate)
	fromTemplate, _ := first["image"].(string)
	return cmp.Or(settings.Image, fromTemplate)
}

func allPodSettings(spec *v1alpha1.WorkflowSpec) []*v1alpha1.PodSettings {
	all := []*v1alpha1.PodSettings{&spec.PodSettings}
	for _, steps := range [][]v1alpha1.Step{spec.Steps, spec.Finally} {
		for i := range steps {
			all = append(all, &steps[i].PodSettings)
		}
	}
	return all
}

// firstContainer returns a decoded Job template, and the part of it that is its first container, if any.
func firstContainer(raw *runtime.RawExtension) (template, first map[string]any) {
	if raw == nil || json.Unmarshal(raw.Raw, &template) != nil {
		return nil, nil
	}
	field, _, _ := unstructured.NestedFieldNoCopy(template, "spec", "template", "spec", "containers")
	if containers, _ := field.([]any); len(containers) > 0 {
		first, _ = containers[0].(map[string]any)
	}
	return template, first
}
