package laptop_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/client/laptop"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/testkit"
	"github.com/roiergasias/roiergasias/internal/testkit/receivertest"
)

const twoReceivers = "notify: [{secretName: a}, {secretName: b, events: [Failed]}]\n"

func (l *lab) notifying(receiver *receivertest.Receiver, spec string) *run {
	return l.start(l.workflow(spec), func(o *laptop.Options) { o.Environ = append(o.Environ, "ROI_NOTIFY_URL="+receiver.URL) })
}

func (l *lab) recordedNotices(name string) []v1alpha1.Notice {
	wf, err := l.Workflow(name)
	testkit.Must(l.t, err)
	return notice.All(&wf.Status)
}

func TestAFailureIsSentOnceAndScriptsDoNotGetTheURL(t *testing.T) {
	l, receiver := newLab(t), receivertest.Local(t, nil)
	r := l.notifying(receiver, twoReceivers+`steps: [{name: a, run: 'env; echo "<!here> boom"; exit 3'}]
finally: [{name: z, run: 'echo "${{ run.failedStep }}: ${{ run.message }}"'}]`).wait().fails("step a failed")
	if strings.Contains(r.stdout.String(), receivertest.Token) {
		t.Error("the script got the URL")
	}
	testkit.Contains(t, r.stdout.String(), "a: step a failed: exited with code 3 (last line: <!here> boom)")
	got := receiver.Notices(r.Name)
	testkit.Equal(t, 1, len(got))
	testkit.Contains(t, got[0].Text, "&lt;!here&gt; boom", "roiergasias logs "+r.Name+" a -C ")
	testkit.Equal(t, v1alpha1.Sent, l.recordedNotices(r.Name)[0].Delivery)
}

func TestAnApprovalAndACancelAreSent(t *testing.T) {
	l, receiver := newLab(t), receivertest.Local(t, nil)
	r := l.notifying(receiver, twoReceivers+"steps: [{name: a, run: 'true', approval: true}]")
	r.awaitStatus("the notice is sent", func(s v1alpha1.WorkflowStatus) bool { return len(notice.All(&s)) == 1 && !notice.Sending(&s) })
	r.cancel()
	got := receiver.Notices(r.wait().Name)
	testkit.Equal(t, 2, len(got))
	testkit.Equal(t, "a Cancelled", got[0].WaitingStep+" "+string(got[1].Event))
}

func TestNothingIsSentThatTheFileDoesNotAskFor(t *testing.T) {
	l, receiver := newLab(t), receivertest.Local(t, nil)
	for _, notify := range []string{"", "notify: [{secretName: a, events: [Failed]}]\n"} {
		r := l.notifying(receiver, notify+"steps: [{name: a, run: 'true'}]").wait().succeeds()
		testkit.Equal(t, 0, len(receiver.Notices(r.Name)))
	}
}

func TestARefusedNoticeIsOnlyAWarning(t *testing.T) {
	l := newLab(t)
	r := l.notifying(receivertest.Local(t, http.NotFound), twoReceivers+"steps: [{name: a, run: 'true'}]").wait().succeeds()
	testkit.Equal(t, `the notice "Succeeded" was not sent: the receiver answered 404 Not Found; check the URL`, notice.Warning(l.recordedNotices(r.Name)[0]))
}

func TestTheRunEndsBeforeASlowReceiverAndAKillDoesNotWait(t *testing.T) {
	l, receiver := newLab(t), receivertest.Local(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	r := l.notifying(receiver, twoReceivers+"steps: [{name: a, run: 'true'}]")
	name := r.awaitStatus("the run succeeds", func(s v1alpha1.WorkflowStatus) bool { return s.Phase == v1alpha1.Succeeded })
	testkit.Equal(t, v1alpha1.Sending, l.recordedNotices(name)[0].Delivery)
	r.kill()
	r.wait().succeeds()
	testkit.Equal(t, "sending was interrupted", l.recordedNotices(name)[0].Message)
}
