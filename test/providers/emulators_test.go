// Package providers_test runs the same transfers and stores against an emulator of each provider.
package providers_test

import (
	"encoding/base64"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/roiergasias/roiergasias/internal/storage/bucket"
	"github.com/roiergasias/roiergasias/internal/testkit"
)

// install runs a command that puts an emulator in place, so that its start can be timed apart.
func install(t *testing.T, program string, args ...string) {
	t.Helper()
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

// serve runs a program on a free port of the loopback until the test ends, and returns its address.
func serve(t *testing.T, command func(port string) *exec.Cmd) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	address := listener.Addr().String()
	testkit.Must(t, listener.Close())
	_, port, _ := net.SplitHostPort(address)

	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	testkit.Must(t, err)
	cmd := command(port)
	cmd.Stdout, cmd.Stderr = log, log
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), log.Close() })
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if response, err := http.Get("http://" + address); err == nil {
			testkit.Must(t, response.Body.Close())
			return address
		}
	}
	said, _ := os.ReadFile(log.Name())
	t.Fatalf("%s did not start:\n%s", cmd.Path, said)
	return ""
}

// startGCS returns the credentials of a fake-gcs-server with the bucket gs://test.
func startGCS(t *testing.T) bucket.Credentials {
	t.Helper()
	install(t, "../../hack/tool", "fake-gcs-server")
	data := t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(data, "test"), 0o755))
	return bucket.Credentials{"STORAGE_EMULATOR_HOST": serve(t, func(port string) *exec.Cmd {
		return exec.Command("../../bin/fake-gcs-server", "-scheme", "http", "-host", "127.0.0.1", "-port", port,
			"-external-url", "http://127.0.0.1:"+port, "-backend", "memory", "-data", data)
	})}
}

var azureKey = base64.StdEncoding.EncodeToString([]byte("a key for tests"))

// startAzure returns the service's address, and a client of Azure's own for azblob://test.
func startAzure(t *testing.T) (string, *container.Client) {
	t.Helper()
	install(t, "../../hack/azurite", "--version")
	service := "http://" + serve(t, func(port string) *exec.Cmd {
		cmd := exec.Command("../../hack/azurite", "--blobHost", "127.0.0.1", "--blobPort", port,
			"--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent")
		cmd.Env = append(os.Environ(), "AZURITE_ACCOUNTS=account:"+azureKey)
		return cmd
	}) + "/account"
	key, err := container.NewSharedKeyCredential("account", azureKey)
	testkit.Must(t, err)
	client, err := container.NewClientWithSharedKeyCredential(service+"/test", key, nil)
	testkit.Must(t, err)
	_, err = client.Create(t.Context(), nil)
	testkit.Must(t, err)
	return service, client
}
