//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/testkit"
	"github.com/roiergasias/roiergasias/internal/testkit/receivertest"
)

func TestAlertsArriveWhateverTheWorkflowsSettings(t *testing.T) {
	p := cluster(t)
	receiver := receivertest.InCluster(t, p.namespace, "hook", busybox)
	submit := func(name, spec string) string {
		p.workflow(spec)
		return p.cli("submit", "workflow.yaml", "--name", name)
	}
	// sent returns what the receiver has of a run, once that many notices have left.
	sent := func(name string, n int) []notice.Body {
		p.eventually("the notices of "+name+" have left", func() bool {
			status := p.status(name)
			return len(notice.All(&status)) == n && !notice.Sending(&status)
		})
		got := receiver.Notices(name)
		if len(got) != n {
			t.Fatalf("%s sent %+v, and its status is %+v", name, got, p.status(name).Notify)
		}
		return got
	}
	paste := func(command string) string { return p.exec("sh", "-c", command) }

	const notify, step = "notify: [{secretName: hook}]\n", "steps: [{name: train, run: 'true'}]"
	submit("no-secret", notify+"timeout: 20s\nenvFrom: [{secretRef: {name: warehouse}}]\n"+step)
	submit("no-node", notify+"timeout: 20s\nnode: nowhere\n"+step)
	submit("gated", notify+`steps: [{name: publish, approval: true, run: 'echo "<!channel> \$(HOME) & more"; exit 3'}]`)

	paste(sent("gated", 1)[0].Command)
	failure := sent("gated", 2)[1]
	testkit.Equal(t, v1alpha1.EventFailed, failure.Event)
	wantText(t, failure.Text, "exited with code 3", "&lt;!channel&gt; $(HOME) &amp; more")
	wantText(t, paste(failure.Command), "<!channel> $(HOME) & more")

	for name, cause := range map[string]string{"no-secret": `secret "warehouse" not found`, "no-node": "nodes are available"} {
		alert := sent(name, 1)[0]
		wantText(t, alert.Text, "*Failed:*", "step train", cause)
		wantText(t, paste(alert.Command), cause, "Notices", "sent")
	}

	// The notice's own pod meets the restricted level, and a mistake in its Secret is a warning.
	p.exec("kubectl", "label", "namespace", p.namespace, "pod-security.kubernetes.io/enforce=restricted")
	wantText(t, submit("unheard", "cancel: true\nnotify: [{secretName: late}]\n"+step), "there is no Secret late")
	p.eventually("get warns", func() bool { return strings.Contains(p.cli("get", "unheard"), `not sent yet: secret "late" not found`) })
	p.kubectl("create", "secret", "generic", "late", "--from-literal", "url="+receiver.URL)
	testkit.Equal(t, v1alpha1.EventCancelled, sent("unheard", 1)[0].Event)

	seen := p.kubectl("get", "rwf,stepruns,jobs,pods,configmaps,events", "-o", "yaml") +
		p.exec("kubectl", "logs", "-n", "roiergasias-system", "-l", "control-plane=controller-manager", "--tail=-1")
	if strings.Contains(seen, receivertest.Token) {
		t.Error("the URL is in the namespace or in the operator's log")
	}
}
