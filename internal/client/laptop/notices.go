package laptop

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/runner/post"
	"github.com/roiergasias/roiergasias/internal/runner/protocol"
)

// noticePatience is short, since somebody may be waiting for the command to end.
var noticePatience = post.Patience{Request: 10 * time.Second, Total: 20 * time.Second, Pause: 500 * time.Millisecond}

// notices is the state of a run's notices. Each is sent on a goroutine of its own.
type notices struct {
	url string
	// started is how many of the status's notices have been given to a goroutine.
	started  int
	outcomes chan noticeOutcome
}

type noticeOutcome struct {
	position int
	err      error
}

// recordReceivers makes every entry of notify stand for the one URL, so that an event is sent once.
// Without a URL it records nothing.
func (d *driver) recordReceivers() {
	environ := d.Environ
	if environ == nil {
		environ = os.Environ()
	}
	for _, entry := range environ {
		if url, ok := strings.CutPrefix(entry, protocol.NotifyURLEnv+"="); ok {
			d.notices.url = url
		}
	}
	if d.notices.url == "" || len(d.wf.Spec.Notify) == 0 {
		return
	}
	record := &v1alpha1.NotifyStatus{Receivers: slices.Clone(d.wf.Spec.Notify)}
	for i := range record.Receivers {
		record.Receivers[i].SecretName = ""
	}
	// There is room for an outcome for each step and for the end, so no goroutine waits for the driver.
	d.wf.Status.Notify, d.notices.outcomes = record, make(chan noticeOutcome, len(d.wf.Status.Steps)+1)
}

// sendNotices starts to send those that are due. The end of ctx interrupts them.
func (d *driver) sendNotices(ctx context.Context) {
	notice.AddDue(&d.wf.Status, time.Now())
	for all := notice.All(&d.wf.Status); d.notices.started < len(all); d.notices.started++ {
		position := d.notices.started
		n := all[position]
		body := notice.Compose(d.wf, n, d.project.dir).JSON()
		go func() {
			var first sync.Once
			err := post.Send(ctx, d.notices.url, body, noticePatience, func(cause error) {
				n.Message = cause.Error() + "; trying for up to " + noticePatience.Total.String()
				first.Do(func() { d.console.notice("%s", notice.Warning(n)) })
			})
			d.notices.outcomes <- noticeOutcome{position, err}
		}()
	}
}

func (d *driver) takeOutcome(outcome noticeOutcome) {
	record := d.wf.Status.Notify.DeepCopy() // Observers may have kept the old one.
	n := &record.Notices[outcome.position]
	if n.Delivery = v1alpha1.Sent; outcome.err != nil {
		n.Delivery, n.Message = v1alpha1.NotSent, outcome.err.Error()
	}
	d.wf.Status.Notify = record
}

// awaitNotices follows the run's end, which is recorded already. Kill calls interrupt, so that nothing is waited for.
func (d *driver) awaitNotices(interrupt func()) {
	if !notice.Sending(&d.wf.Status) {
		return
	}
	for kill := d.Kill; notice.Sending(&d.wf.Status); {
		select {
		case outcome := <-d.notices.outcomes:
			d.takeOutcome(outcome)
		case <-kill:
			interrupt()
			kill = nil
		}
	}
	_ = writeJSON(d.record.workflow(), d.wf) // A run that has ended may have been deleted meanwhile.
	d.console.status(d.wf, d.stepRuns)
}

// settleNotices returns a run as it is once no process sends its notices.
func (p *Project) settleNotices(wf *v1alpha1.Workflow) (*v1alpha1.Workflow, error) {
	if !notice.Sending(&wf.Status) || locked(p.record(wf.Name).lock()) {
		return wf, nil
	}
	latest, err := p.readWorkflow(wf.Name) // They may have been sent since it was read.
	if err != nil {
		return nil, err
	}
	wf.Status.Notify = latest.Status.Notify
	for i, n := range notice.All(&wf.Status) {
		if n.Delivery == v1alpha1.Sending {
			wf.Status.Notify.Notices[i].Delivery, wf.Status.Notify.Notices[i].Message = v1alpha1.NotSent, abandonedMessage
		}
	}
	return wf, nil
}
