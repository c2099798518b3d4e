package podspec

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"
)

// Names in a pod that are ours.
const (
	// ReservedPrefix starts the names of our volumes and of our init container.
	ReservedPrefix = "roiergasias-"
	reservedDir    = "/roiergasias"
)

// maxPartProblems ends the search among a pod's volumes and containers. It is more than can be shown.
const maxPartProblems = 200

type object = map[string]any

// readTemplate checks a jobTemplate and returns it as plain JSON, or nil if it is absent or unreadable.
func (c *Reader) readTemplate(at path, raw *runtime.RawExtension) object {
	if raw == nil || len(raw.Raw) == 0 {
		return nil
	}
	var plain object
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(raw.Raw, &plain); err != nil {
		c.Fail(at, "a jobTemplate is a map with metadata and spec")
		return nil
	}
	if hasHugeQuantity(plain, false) {
		c.Fail(at, "a quantity in the jobTemplate is out of range")
		return nil
	}
	var template batchv1.JobTemplateSpec
	reserve(&template, plain)
	unknown, err := strictjson.UnmarshalStrict(raw.Raw, &template)
	if err != nil {
		c.Fail(at, "bad jobTemplate: %s", strings.TrimPrefix(err.Error(), "json: "))
		return nil
	}
	for _, mistake := range unknown {
		place := at
		if field := strictjson.FieldError(nil); errors.As(mistake, &field) {
			place = at.To(fieldPath(field.FieldPath())...)
		}
		c.FailKey(place, "bad jobTemplate: %v", mistake)
	}
	c.checkJob(at.To("spec"), &template.Spec)
	c.checkPod(at.To("spec", "template", "spec"), &template.Spec.Template.Spec)
	if len(unknown) > 0 {
		return nil
	}
	return plain
}

// reserve makes room for the lists whose entries are large. Growing them would take most of the time of decoding.
func reserve(template *batchv1.JobTemplateSpec, from object) {
	length := func(field string) int {
		value, _, _ := unstructured.NestedFieldNoCopy(from, "spec", "template", "spec", field)
		list, _ := value.([]any)
		return len(list)
	}
	spec := &template.Spec.Template.Spec
	spec.Containers = slices.Grow(spec.Containers, length("containers"))
	spec.InitContainers = slices.Grow(spec.InitContainers, length("initContainers"))
	spec.EphemeralContainers = slices.Grow(spec.EphemeralContainers, length("ephemeralContainers"))
	spec.Volumes = slices.Grow(spec.Volumes, length("volumes"))
}

var fieldPart = regexp.MustCompile(`\[([0-9]+)\]|[^.\[]+`)

func fieldPath(text string) path {
	var parts path
	for _, match := range fieldPart.FindAllStringSubmatch(text, -1) {
		if index, err := strconv.Atoi(match[1]); err == nil {
			parts = append(parts, index)
		} else {
			parts = append(parts, match[0])
		}
	}
	return parts
}

// hugeQuantity matches what would take resource.ParseQuantity minutes, such as 1e999999999.
var hugeQuantity = regexp.MustCompile(`[eE][+-]?[0-9]{3,}|[0-9]{64}`)

func hasHugeQuantity(value any, quantity bool) bool {
	switch v := value.(type) {
	case string:
		return quantity && hugeQuantity.MatchString(v)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return hasHugeQuantity(item, quantity) })
	case object:
		for key, item := range v {
			holdsQuantities := slices.Contains([]string{"limits", "requests", "overhead", "sizeLimit", "divisor"}, key)
			if hasHugeQuantity(item, quantity || holdsQuantities) {
				return true
			}
		}
	}
	return false
}

func (c *Reader) checkJob(at path, job *batchv1.JobSpec) {
	for _, field := range []struct {
		name   string
		set    bool
		advice string
	}{
		{"parallelism", job.Parallelism != nil, "use matrix, or the workflow's parallelism"},
		{"completions", job.Completions != nil, "use matrix"},
		{"suspend", job.Suspend != nil, "use the workflow's suspend"},
		{"ttlSecondsAfterFinished", job.TTLSecondsAfterFinished != nil, "use the workflow's ttlAfterFinished"},
		{"podFailurePolicy", job.PodFailurePolicy != nil, "use retries"},
		{"backoffLimit", job.BackoffLimit != nil && !c.Legacy, "use retries"},
	} {
		if field.set {
			c.FailKey(at.To(field.name), "a jobTemplate cannot set %s; %s", field.name, field.advice)
		}
	}
	if job.BackoffLimit != nil && *job.BackoffLimit < 0 {
		c.Fail(at.To("backoffLimit"), "backoffLimit cannot be negative")
	}
}

func (c *Reader) checkPod(at path, spec *corev1.PodSpec) {
	policy := spec.RestartPolicy
	if policy != "" && policy != corev1.RestartPolicyNever && (!c.Legacy || policy != corev1.RestartPolicyOnFailure) {
		c.Fail(at.To("restartPolicy"), "restartPolicy must be Never; use retries")
	}
	enough := len(c.Problems) + maxPartProblems
	for i := 0; i < len(spec.Volumes) && len(c.Problems) < enough; i++ {
		c.checkPartName(at.To("volumes", i, "name"), spec.Volumes[i].Name)
	}
	checkParts := func(field string, containers []corev1.Container, first int) {
		for i := first; i < len(containers) && len(c.Problems) < enough; i++ {
			c.checkPart(at.To(field, i), &containers[i])
		}
	}
	checkParts("initContainers", spec.InitContainers, 0)
	checkParts("containers", spec.Containers, 1)
	if len(spec.Containers) == 0 {
		return
	}
	first, at := &spec.Containers[0], at.To("containers", 0)
	if first.RestartPolicy != nil && *first.RestartPolicy != corev1.ContainerRestartPolicyNever {
		c.Fail(at.To("restartPolicy"), "restartPolicy must be Never; use retries")
	}
	if first.RestartPolicyRules != nil {
		c.FailKey(at.To("restartPolicyRules"), "the first container cannot set restartPolicyRules; use retries")
	}
	if first.Command != nil && !c.Legacy {
		c.FailKey(at.To("command"), "the first container runs the steps, so it cannot set command; use run")
	}
	if first.Args != nil && !c.Legacy {
		c.FailKey(at.To("args"), "the first container runs the steps, so it cannot set args; use run")
	}
	for i, mount := range first.VolumeMounts {
		if strings.HasPrefix(mount.MountPath+"/", reservedDir+"/") && !c.Legacy {
			c.Fail(at.To("volumeMounts", i, "mountPath"), "the runner uses %s; mount the volume elsewhere", reservedDir)
		}
	}
}

// checkPart checks a container other than the one that runs the steps.
func (c *Reader) checkPart(at path, container *corev1.Container) {
	c.checkPartName(at.To("name"), container.Name)
	for _, rule := range container.RestartPolicyRules {
		if rule.Action == corev1.ContainerRestartRuleActionRestartAllContainers {
			c.Warn("the rule RestartAllContainers of container %s starts the steps again in their pod, beyond their retries; "+
				"remove the rule, and use retries", container.Name)
		}
	}
}

func (c *Reader) checkPartName(at path, name string) {
	if name == "" {
		c.Fail(at, "a name is needed here")
	} else if strings.HasPrefix(name, ReservedPrefix) {
		c.Fail(at, "names that start with %q are the operator's; choose another", ReservedPrefix)
	}
}

// Decode reads a StepRun's jobTemplate, which has at least the container that runs the steps.
func Decode(raw *runtime.RawExtension) (*batchv1.JobTemplateSpec, error) {
	if raw == nil {
		return nil, errors.New("there is no jobTemplate")
	}
	var plain any
	if err := json.Unmarshal(raw.Raw, &plain); err != nil {
		return nil, err
	}
	if hasHugeQuantity(plain, false) {
		return nil, errors.New("a quantity in the jobTemplate is out of range")
	}
	var template batchv1.JobTemplateSpec
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(raw.Raw, &template); err != nil {
		return nil, err
	}
	if len(template.Spec.Template.Spec.Containers) == 0 {
		return nil, errors.New("the jobTemplate has no container")
	}
	return &template, nil
}
