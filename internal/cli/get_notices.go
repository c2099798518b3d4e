package cli

import (
	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/cli/terminal"
	"github.com/roiergasias/roiergasias/internal/plan/notice"
)

var deliveryWords = map[v1alpha1.Delivery]string{v1alpha1.Sending: "sending", v1alpha1.Sent: "sent", v1alpha1.NotSent: "not sent"}

// noticesTable says of each notice whether it was sent.
func noticesTable(workflow *v1alpha1.Workflow) *terminal.Table {
	table := &terminal.Table{Fixed: 2}
	for _, n := range notice.All(&workflow.Status) {
		to := "to $ROI_NOTIFY_URL"
		if n.SecretName != "" {
			to = "to the URL in the Secret " + n.SecretName
		}
		table.Add(plain(notice.Subject(n)), plain(deliveryWords[n.Delivery]), faint(to))
	}
	return table
}

// noticeWarnings says why notices have not arrived.
func noticeWarnings(workflow *v1alpha1.Workflow, palette terminal.Palette) (lines []string) {
	for _, warning := range notice.Warnings(&workflow.Status) {
		lines = append(lines, palette.Paint(terminal.Warning, "warning:")+" "+terminal.Line(warning))
	}
	return lines
}
