package plan

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
	"github.com/roiergasias/roiergasias/internal/storage/location"
	"github.com/roiergasias/roiergasias/internal/workflow/ref"
)

// placeholder takes the place of a value that is not known yet. It reads as the reference, and has no slash.
func placeholder(r ref.Ref) string {
	return "${{ " + strings.ReplaceAll(r.String(), "/", "%2F") + " }}"
}

var placeholderPattern = regexp.MustCompile(`\$\{\{ \S+ \}\}`)

// beforeRun looks up the params, and gives a placeholder for all else. An empty param is one that is yet to be set.
func (c *compiler) beforeRun(r ref.Ref) (string, error) {
	if value := c.spec.Params[r.Name]; r.Kind == ref.Params && value != "" && len(value) <= maxLine {
		return value, nil
	}
	return placeholder(r), nil
}

func (c *compiler) checkTransfers(step *Step, field string, transfers []v1alpha1.Transfer) {
	at := step.path.To(field)
	c.Within(at, len(transfers), maxEntries, "entries")
	for i, t := range transfers {
		if len(c.Problems) > maxProblems {
			return
		}
		c.checkText(at.To(i, "url"), t.URL, maxLine)
		c.checkText(at.To(i, "path"), t.Path, maxLine)
		c.checkText(at.To(i, "sha256"), t.SHA256, maxLine)
		c.checkTransfer(step, field, i, t, c.beforeRun)
	}
}

// checkTransfer checks what is known of a download or an upload. The runner checks again once all of it is.
// A malformed reference is reported with the others.
func (c *compiler) checkTransfer(step *Step, field string, index int, t v1alpha1.Transfer, find lookup) {
	at := step.path.To(field, index)
	c.checkDownloadFields(at, field, t, find)
	if address, err := expandLine(t.URL, find); err == nil && !strings.HasPrefix(address, "${{") {
		parse := location.Parse
		if field == "download" {
			parse = location.ParseDownload
		}
		url, err := parse(asExample(address))
		switch {
		case err != nil:
			err = errors.Unwrap(err)
		case c.options.Target == Cluster && field == "upload" && !strings.HasPrefix(address, "file://${{"):
			err = url.CheckForPod()
		default:
			err = url.CheckPath(t.Path)
		}
		if err != nil {
			c.Fail(at.To("url"), "bad url %.200q: %v", location.Redact(address), err)
		} else if url.SeemsToHaveOptions() {
			c.warn(step, "in the url of %s, what follows the \"?\" is part of the object's name; "+
				"give the endpoint, region and credentials as variables", describeTransfer(field, t))
		}
	}
	switch name, err := expandLine(t.Path, find); {
	case err != nil:
	case name == "":
		c.Fail(at.To("path"), "%s needs a path in the workspace", field)
	case escapes(name):
		c.Fail(at.To("path"), "the path %q leaves the workspace", name)
	}
}

// asExample puts a digit in the place of each unknown value, since that suits a name as well as a port.
func asExample(address string) string { return placeholderPattern.ReplaceAllString(address, "1") }

func describeTransfer(field string, t v1alpha1.Transfer) string {
	return fmt.Sprintf("the %s %.100q", field, t.Path)
}
