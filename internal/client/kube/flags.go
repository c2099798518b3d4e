package kube

import (
	"cmp"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"
)

// Without this, kubectl's flags fall back to localhost:8080 when no cluster is configured.
func init() { clientcmd.ClusterDefaults.Server = "" }

// Options are kubectl's flags for choosing a cluster.
type Options struct {
	Kubeconfig, Context, Namespace, As string
	// Trace, if set, is called for each request.
	Trace func(format string, args ...any)

	config *genericclioptions.ConfigFlags
	flags  *pflag.FlagSet
}

// commonFlags are those that --help shows, with their text. The others are hidden.
var commonFlags = map[string]string{
	"kubeconfig": "the kubeconfig `FILE` (default: $KUBECONFIG or ~/.kube/config)",
	"context":    "the kubeconfig context's `NAME`",
	"namespace":  "the `NAMESPACE` on the cluster",
	"as":         "the `USER` to impersonate",
}

// AddFlags binds the options to flags. Call it before Connect.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.config, o.flags = genericclioptions.NewConfigFlags(false), pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	o.config.KubeConfig, o.config.Context, o.config.Namespace, o.config.Impersonate = &o.Kubeconfig, &o.Context, &o.Namespace, &o.As
	// validate has its own --cluster, and no command uses a discovery cache.
	o.config.ClusterName, o.config.CacheDir = nil, nil
	o.config.AddFlags(o.flags)
	o.flags.Lookup("request-timeout").Usage = "how long to wait for one request, except a watch or a log; 0 means " + requestTimeout.String()
	o.flags.VisitAll(func(flag *pflag.Flag) {
		usage, common := commonFlags[flag.Name]
		flag.Usage, flag.Hidden = cmp.Or(usage, flag.Usage), !common
	})
	flags.AddFlagSet(o.flags)
}

// Chosen reports whether any flag was given, which shows that the user means a cluster.
func (o *Options) Chosen() bool {
	return len(o.Args()) > 0 || o.flags != nil && o.flags.Changed("token")
}

// Args returns the flags that were given, for a command line that reaches the same place. It leaves out
// --token, since that command line is printed.
func (o *Options) Args() []string {
	var args []string
	for _, flag := range [][]string{{"--kubeconfig", o.Kubeconfig}, {"--context", o.Context}, {"-n", o.Namespace}, {"--as", o.As}} {
		if flag[1] != "" {
			args = append(args, flag...)
		}
	}
	if o.flags == nil {
		return args
	}
	o.flags.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed || !flag.Hidden || flag.Name == "token" {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args
}
