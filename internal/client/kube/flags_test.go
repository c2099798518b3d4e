package kube

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/roiergasias/roiergasias/internal/testkit"
)

// parseFlags returns the options for a command line, on a machine with an empty kubeconfig.
func parseFlags(t *testing.T, line string) *Options {
	empty := filepath.Join(t.TempDir(), "config")
	testkit.Must(t, os.WriteFile(empty, nil, 0o600))
	t.Setenv("KUBECONFIG", empty)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	options, flags := &Options{}, pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(flags)
	testkit.Must(t, flags.Parse(strings.Fields(line)))
	return options
}

// Connect sends no request.
func TestWithoutAKubeconfigNoServerIsGuessed(t *testing.T) {
	for _, line := range []string{"", "-n ml", "--as ada", "--token secret"} {
		options := parseFlags(t, line)
		testkit.Equal(t, line != "", options.Chosen())
		if _, err := options.Connect(); !errors.Is(err, ErrNoCluster) {
			t.Errorf("with %q, the error is %v", line, err)
		}
	}
}

func TestKubectlsFlagsChooseTheClusterAndAreRepeatedWithoutTheToken(t *testing.T) {
	options := parseFlags(t, "-s "+adminConfig.Host+" --token secret -n ml --as ada --as-group a --as-group b --insecure-skip-tls-verify")
	c, err := options.Connect()
	testkit.Must(t, err)
	testkit.Equal(t, []string{adminConfig.Host, "secret", "ml", "ada"}, []string{c.Config.Host, c.Config.BearerToken, c.Namespace, c.Config.Impersonate.UserName})
	testkit.Equal(t, "-n ml --as ada --as-group=a --as-group=b --insecure-skip-tls-verify=true --server="+adminConfig.Host, strings.Join(options.Args(), " "))
}
