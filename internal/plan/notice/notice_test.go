package notice_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/plan/transition"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func failedRun(message, lastLines string) (*v1alpha1.Workflow, v1alpha1.Notice) {
	wf := &v1alpha1.Workflow{ObjectMeta: metav1.ObjectMeta{
		Name: "train-x7k2p", Namespace: "ml", UID: "uid", Labels: map[string]string{v1alpha1.PipelineLabel: "train"},
	}}
	failed := v1alpha1.State{Phase: v1alpha1.Failed, Reason: v1alpha1.ReasonStepFailed, Message: message}
	wf.Status = v1alpha1.WorkflowStatus{State: failed, Plan: &v1alpha1.RecordedPlan{}, Steps: []v1alpha1.StepSummary{
		{StepResult: v1alpha1.StepResult{Name: "prepare", Values: map[string]string{"rows": "1797", "path": "a.csv"}}},
		{StepResult: v1alpha1.StepResult{Name: "fit", State: failed, ExitCode: new(int32(3)), LastLines: lastLines}},
	}}
	wf.Status.StartTime, wf.Status.CompletionTime = transition.Stamp(noon.Add(-185*time.Second)), transition.Stamp(noon)
	return wf, v1alpha1.Notice{Event: v1alpha1.EventFailed, SecretName: "slack", Time: metav1.NewTime(noon)}
}

// Receivers depend on this format, so fields may only be added.
func TestTheJSONOfAFailure(t *testing.T) {
	wf, n := failedRun("exited with code 3", "epoch 1\n\x1b[31mboom\x1b[0m\r\n")
	var got map[string]any
	testkit.Must(t, json.Unmarshal(notice.Compose(wf, n, "").JSON(), &got))
	testkit.Equal(t, map[string]any{
		"version": 1.0, "id": notice.ID(wf, n), "event": "Failed", "time": "2026-01-01T12:00:00Z",
		"run": "train-x7k2p", "namespace": "ml", "pipeline": "train", "phase": "Failed", "reason": "StepFailed", "message": "exited with code 3",
		"durationSeconds": 185.0, "values": map[string]any{"rows": "1797"}, "command": "roiergasias logs train-x7k2p fit -n ml",
		"failedStep":   map[string]any{"name": "fit", "reason": "StepFailed", "message": "exited with code 3", "exitCode": 3.0, "lastLines": "epoch 1\nboom"},
		"unfurl_links": false, "unfurl_media": false,
		"text": strings.ReplaceAll("*Failed:* 'train-x7k2p' in 'ml' after 3m05s\nCause:\n'''\nexited with code 3\n'''\n"+
			"Last lines of 'fit':\n'''\nepoch 1\nboom\n'''\nValues:\n'''\nrows = 1797\n'''\nNext:\n'''\nroiergasias logs train-x7k2p fit -n ml\n'''", "'", "`"),
	}, got)
}

func TestUsersTextStaysTextAndFits(t *testing.T) {
	entity := regexp.MustCompile(`&(amp|lt|gt);`)
	for _, piece := range []string{
		"<!channel> ", "<@U123>", "<https://example.com|click>", "&", "&amp;", "```\n@here *bold*\n```", "`", `"\`, "\x00\x07\x1b[2J\u202e.", "\xff", "é𝄞", "\u2028.", "$(ROI_NOTIFY_URL)",
	} {
		for _, times := range []int{1, v1alpha1.MaxMessage} {
			text := strings.Repeat(piece, times)
			wf, n := failedRun(text, text)
			wf.Name, wf.Namespace, wf.Status.Steps[1].Name = strings.Repeat("r", 63), strings.Repeat("n", 63), strings.Repeat("s", 63)
			for i := range 100 {
				wf.Status.Steps[0].Values[fmt.Sprintf("%063d", i)] = strings.Repeat("1", 300)
			}
			body := notice.Compose(wf, n, "/"+strings.Repeat(piece, min(times, 300)))
			var back notice.Body
			testkit.Must(t, json.Unmarshal(body.JSON(), &back))
			testkit.Equal(t, body.Text, back.Text)
			if size := base64.StdEncoding.EncodedLen(len(body.JSON())); size > 100<<10 || len(body.Text) > 4000 || !utf8.ValidString(body.Text) {
				t.Errorf("%q: %d bytes, with %d of text", piece, size, len(body.Text))
			}
			parts := strings.Split(body.Text, "```")
			testkit.Equal(t, 9, len(parts))
			for i := 1; i < len(parts); i += 2 {
				if strings.ContainsAny(entity.ReplaceAllString(parts[i], ""), "<>&`\x00\x07\x1b\u202e") {
					t.Errorf("%q is not escaped in %q", piece, parts[i])
				}
			}
		}
	}
	wf, n := failedRun("a <!channel> & `b`", "")
	body := notice.Compose(wf, n, "")
	testkit.Equal(t, "a <!channel> & `b`", body.Message)
	testkit.Contains(t, body.Text, "```\na &lt;!channel&gt; &amp; 'b'\n```")
}

func TestTheNextCommand(t *testing.T) {
	wf, n := failedRun("its pod could not start", "")
	testkit.Equal(t, "roiergasias get train-x7k2p -n ml", notice.Compose(wf, n, "").Command)
	testkit.Equal(t, `roiergasias get train-x7k2p -C '/home/a/it'\''s $mine'`, notice.Compose(wf, n, "/home/a/it's $mine").Command)
	n.Event = v1alpha1.EventCancelled
	testkit.Equal(t, "roiergasias retry train-x7k2p -C /home/a", notice.Compose(wf, n, "/home/a").Command)
	n.Event, n.Step = v1alpha1.EventApproval, "publish"
	testkit.Equal(t, "roiergasias approve train-x7k2p publish -n ml", notice.Compose(wf, n, "").Command)
}

func TestEachEventIsDueOnceForEachSecret(t *testing.T) {
	wf := &v1alpha1.Workflow{}
	status := &wf.Status
	status.Notify = &v1alpha1.NotifyStatus{Receivers: []v1alpha1.Receiver{
		{SecretName: "all"}, {SecretName: "all"}, {SecretName: "pager", Events: []v1alpha1.Event{v1alpha1.EventFailed}},
		{SecretName: "happy", Events: []v1alpha1.Event{v1alpha1.EventSucceeded}},
	}}
	for _, step := range []string{"a", "b"} {
		status.Steps = append(status.Steps, v1alpha1.StepSummary{StepResult: v1alpha1.StepResult{Name: step, State: v1alpha1.State{Reason: v1alpha1.ReasonAwaitingApproval}}})
		notice.AddDue(status, noon)
	}
	status.Phase = v1alpha1.Failed
	notice.AddDue(status, noon)
	notice.AddDue(status, noon)
	var got []string
	ids := map[string]bool{}
	for _, n := range notice.All(status) {
		got, ids[notice.ID(wf, n)] = append(got, notice.Subject(n)+" to "+n.SecretName), true
	}
	testkit.Equal(t, []string{"Approval of a to all", "Approval of b to all", "Failed to all", "Failed to pager"}, got)
	testkit.Equal(t, len(got), len(ids))
}
