package notice

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan"
	"github.com/roiergasias/roiergasias/internal/text/clip"
)

// Version is the format of Body. Fields may be added to it without a new version.
const Version = 1

const (
	maxValues = 10
	maxValue  = 200
)

// Body is the JSON that a receiver gets. It is a released format.
type Body struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Text says it all for a person, in Slack's markup.
	Text  string         `json:"text"`
	Event v1alpha1.Event `json:"event"`
	Time  time.Time      `json:"time"`

	Run           string `json:"run"`
	Namespace     string `json:"namespace,omitempty"`
	Pipeline      string `json:"pipeline,omitempty"`
	ScheduledTime string `json:"scheduledTime,omitempty"`
	// CronWorkflow names a schedule whose look failed. There is no run then, so Run is empty.
	CronWorkflow string `json:"cronWorkflow,omitempty"`

	Phase           v1alpha1.Phase    `json:"phase"`
	Reason          string            `json:"reason,omitempty"`
	Message         string            `json:"message,omitempty"`
	DurationSeconds int64             `json:"durationSeconds"`
	FailedStep      *FailedStep       `json:"failedStep,omitempty"`
	WaitingStep     string            `json:"waitingStep,omitempty"`
	Values          map[string]string `json:"values,omitempty"`
	// Command is what to type next.
	Command string `json:"command"`

	// These keep Slack from fetching a URL that a script printed.
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

// FailedStep is the step that failed, or that held the run up when it timed out.
type FailedStep struct {
	Name      string `json:"name"`
	Reason    string `json:"reason,omitempty"`
	Message   string `json:"message,omitempty"`
	ExitCode  *int32 `json:"exitCode,omitempty"`
	LastLines string `json:"lastLines,omitempty"`
}

// Compose returns what a notice says. dir is the project's directory on a laptop, and empty on a cluster.
func Compose(wf *v1alpha1.Workflow, n v1alpha1.Notice, dir string) *Body {
	status := &wf.Status
	b := &Body{
		Version: Version, ID: ID(wf, n), Event: n.Event, Time: n.Time.UTC(), WaitingStep: n.Step,
		Run: wf.Name, Namespace: wf.Namespace, Pipeline: wf.Labels[v1alpha1.PipelineLabel], Phase: status.Phase,
		Values: headline(wf),
	}
	if at, err := time.Parse(time.RFC3339, wf.Annotations[v1alpha1.ScheduledTimeAnnotation]); err == nil {
		b.ScheduledTime = at.Format(time.RFC3339)
	}
	end := n.Time.Time
	if n.Event != v1alpha1.EventApproval {
		b.Reason, b.Message, b.FailedStep = status.Reason, printable(status.Message), failedStep(wf)
		if status.CompletionTime != nil {
			end = status.CompletionTime.Time
		}
	}
	if status.StartTime != nil {
		b.DurationSeconds = max(int64(end.Sub(status.StartTime.Time).Round(time.Second).Seconds()), 0)
	}
	b.Command = b.nextCommand(dir)
	b.Text = b.slackText()
	return b
}

// JSON encodes the body. It stays far below the 128 KiB of a variable, also in base64.
func (b *Body) JSON() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(b); err != nil {
		panic(err) // It is plain data.
	}
	return out.Bytes()
}

func failedStep(wf *v1alpha1.Workflow) *FailedStep {
	step := plan.FailedStep(wf)
	if step == nil {
		return nil
	}
	reason, message := step.Reason, step.Message
	if stuck := wf.Status.Plan.Stuck; stuck != nil && stuck.Step == step.Name && step.Phase != v1alpha1.Failed {
		reason, message = stuck.Reason, stuck.Message
	}
	return &FailedStep{
		Name: step.Name, Reason: reason, Message: printable(cmp.Or(message, reason)), ExitCode: step.ExitCode, LastLines: printable(step.LastLines),
	}
}

func headline(wf *v1alpha1.Workflow) map[string]string {
	all, shown := plan.Headline(wf), map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(all))[:min(len(all), maxValues)] {
		shown[name] = clip.Head(printable(all[name]), maxValue)
	}
	return shown
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// nextCommand quotes only the directory: runs, steps and namespaces have DNS names.
func (b *Body) nextCommand(dir string) string {
	words := []string{"roiergasias", "get", b.Run}
	switch {
	case b.Event == v1alpha1.EventApproval:
		words = []string{"roiergasias", "approve", b.Run, b.WaitingStep}
	case b.Event == v1alpha1.EventCancelled:
		words[1] = "retry"
	case b.FailedStep != nil && b.FailedStep.LastLines != "":
		words = []string{"roiergasias", "logs", b.Run, b.FailedStep.Name}
	}
	switch {
	case dir == "":
		words = append(words, "-n", b.Namespace)
	case plainWord.MatchString(dir):
		words = append(words, "-C", dir)
	default:
		words = append(words, "-C", "'"+strings.ReplaceAll(dir, "'", `'\''`)+"'")
	}
	return strings.Join(words, " ")
}
