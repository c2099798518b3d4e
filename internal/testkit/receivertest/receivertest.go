// Package receivertest starts receivers of notices: on this machine, or in a pod of the test cluster.
package receivertest

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/roiergasias/roiergasias/internal/plan/notice"
	"github.com/roiergasias/roiergasias/internal/testkit"
	"github.com/roiergasias/roiergasias/internal/testkit/kubectltest"
)

// Token is in each receiver's URL, so that a test can look for leaks.
const Token = "hook-token-7c1e"

// Receiver keeps each notice that it is sent, repeats included.
type Receiver struct {
	URL string
	t   *testing.T
	// bodies returns the JSON of all notices, end to end.
	bodies func() string
}

// Local starts a receiver on this machine. answer may be nil, for a success.
func Local(t *testing.T, answer http.HandlerFunc) *Receiver {
	return At(t, "127.0.0.1", answer)
}

// At is Local on another of this machine's addresses.
func At(t *testing.T, host string, answer http.HandlerFunc) *Receiver {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", net.JoinHostPort(host, "0"))
	testkit.Must(t, err)
	var mu sync.Mutex
	var got []byte
	server := &httptest.Server{Listener: listener, Config: &http.Server{ReadHeaderTimeout: time.Minute}}
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusRequestTimeout)
			return
		}
		mu.Lock()
		got = append(got, body...)
		mu.Unlock()
		if answer != nil {
			answer(w, r)
		}
	})
	server.Start()
	t.Cleanup(server.Close)
	return &Receiver{URL: server.URL + "/" + Token, t: t, bodies: func() string {
		mu.Lock()
		defer mu.Unlock()
		return string(got)
	}}
}

const manifest = `
apiVersion: v1
kind: Pod
metadata: {name: %[1]s}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
  volumes: [{name: www, emptyDir: {}}]
  containers:
    - name: receiver
      image: %[2]s
      volumeMounts: [{name: www, mountPath: /www}]
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      command:
        - sh
        - -ec
        - |
          mkdir /www/cgi-bin /www/got
          cat > /www/cgi-bin/hook <<'END'
          #!/bin/sh
          file=$(mktemp /www/XXXXXX)
          head -c "$CONTENT_LENGTH" > "$file" && mv "$file" /www/got/
          printf 'Content-Type: text/plain\r\n\r\nok'
          END
          chmod +x /www/cgi-bin/hook
          exec httpd -f -p 8080 -h /www
`

// InCluster starts a receiver in a pod with the image busybox, for as long as the namespace exists.
// The pod, and the Secret with its URL, have the given name.
func InCluster(t *testing.T, namespace, name, busybox string) *Receiver {
	t.Helper()
	kubectl := func(args ...string) string {
		return kubectltest.Run(t, append([]string{"kubectl", "-n", namespace}, args...)...)
	}
	_, err := kubectltest.Try(fmt.Sprintf(manifest, name, busybox), "kubectl", "-n", namespace, "create", "-f", "-")
	testkit.Must(t, err)
	kubectl("wait", "--for=condition=Ready", "--timeout=3m", "pod/"+name)
	url := "http://" + kubectl("get", "pod", name, "-o", "jsonpath={.status.podIP}") + ":8080/cgi-bin/hook/" + Token
	kubectl("create", "secret", "generic", name, "--from-literal", "url="+url+"\n")
	return &Receiver{URL: url, t: t, bodies: func() string {
		return kubectl("exec", name, "--", "find", "/www/got", "-type", "f", "-exec", "cat", "{}", "+")
	}}
}

// Notices returns what has arrived about a run, in the order of the events.
func (r *Receiver) Notices(run string) (notices []notice.Body) {
	r.t.Helper()
	for decoder := json.NewDecoder(strings.NewReader(r.bodies())); decoder.More(); {
		var body notice.Body
		if testkit.Must(r.t, decoder.Decode(&body)); body.Run == run {
			notices = append(notices, body)
		}
	}
	slices.SortStableFunc(notices, func(a, b notice.Body) int { return a.Time.Compare(b.Time) })
	return notices
}
