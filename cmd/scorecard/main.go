// Scorecard holds our own tests for `operator-sdk scorecard`. Each runs Workflows in the
// scorecard's namespace, so it passes only where the operator is installed and working.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	scorecard "github.com/operator-framework/api/pkg/apis/scorecard/v1alpha3"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// tests are named in config/scorecard/config.yaml.
var tests = map[string]func(context.Context, *cluster) error{
	"splits-in-order":  splitsInOrder,
	"reports-failure":  reportsFailure,
	"removes-children": removesChildren,
	"runs-on-schedule": runsOnSchedule,
	"runs-a-group":     runsAGroup,
}

func main() {
	image := flag.String("image", "", "An image with a shell, for the steps.")
	timeout := flag.Duration("timeout", 4*time.Minute, "How long a test may take; keep it below the scorecard's --wait-time.")
	flag.Parse()
	log.SetLogger(logr.Discard())

	result := scorecard.TestResult{Name: flag.Arg(0), State: scorecard.PassState}
	if err := run(flag.Arg(0), *image, *timeout); err != nil {
		result.State, result.Errors = scorecard.FailState, []string{err.Error()}
	}
	// The scorecard parses the pod's whole log, so nothing else may be printed.
	if err := json.NewEncoder(os.Stdout).Encode(scorecard.TestStatus{Results: []scorecard.TestResult{result}}); err != nil {
		os.Exit(1)
	}
}

func run(name, image string, timeout time.Duration) error {
	test, ok := tests[name]
	if !ok {
		return fmt.Errorf("no test is named %q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(tests)), ", "))
	}
	namespace := os.Getenv("SCORECARD_NAMESPACE")
	if image == "" || namespace == "" {
		return errors.New("--image and SCORECARD_NAMESPACE must both be set")
	}
	api, err := connect()
	if err != nil {
		return fmt.Errorf("connect to the cluster: %w", err)
	}
	c := &cluster{Client: client.NewNamespacedClient(api, namespace), image: image}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return errors.Join(test(ctx, c), c.cleanUp())
}

func connect() (client.Client, error) {
	restConfig, err := config.GetConfig()
	if err != nil {
		return nil, err
	}
	restConfig.WarningHandler = rest.NoWarnings{}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.New(restConfig, client.Options{Scheme: scheme})
}
