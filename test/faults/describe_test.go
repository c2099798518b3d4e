//go:build faults

package faults

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// describe shows what is needed to find the cause of a complaint, as the namespace will be gone.
// Its times are those of the faults in the test's log.
func (c *evidence) describe() string {
	lines := slices.Clone(c.witness.history[c.name])
	for i, e := range c.all {
		// Of a script's signs of life, the last is enough.
		if e.event == begun || !slices.ContainsFunc(c.all[i+1:], func(later entry) bool { return later.pod == e.pod }) {
			lines = append(lines, e.String())
		}
	}
	for key, at := range c.commits {
		if _, name, ours := strings.Cut(key, string(c.wf.UID)); ours {
			lines = append(lines, clock(at)+" the store took "+name)
		}
	}
	var events corev1.EventList
	c.must(c.api.List(c.ctx, &events, client.InNamespace(c.namespace), client.MatchingFields{"type": corev1.EventTypeWarning}))
	for _, e := range events.Items {
		if name := e.InvolvedObject.Name; strings.HasPrefix(name+"-", c.name+"-") {
			lines = append(lines, fmt.Sprintf("%s event on %s: %s", clock(e.CreationTimestamp.Time), name, e.Message))
		}
	}
	slices.Sort(lines)
	statuses := map[string]any{"notify": c.wf.Status.Notify}
	for _, sr := range c.stepRuns {
		statuses[sr.Name] = map[string]any{"matrix": sr.Spec.Matrix, "attempts": sr.Status.Attempts}
	}
	text, err := yaml.Marshal(statuses)
	c.must(err)
	return strings.Join(slices.Concat(lines, []string{string(text)}, c.logs()), "\n")
}

// logs returns the last lines of the run's pods, and what the operator's present pods have said of it.
func (c *evidence) logs() (lines []string) {
	api, err := kubernetes.NewForConfig(c.config)
	c.must(err)
	read := func(pod *corev1.Pod, tail int64) []string {
		options := &corev1.PodLogOptions{Container: pod.Spec.Containers[0].Name, TailLines: &tail, Timestamps: true}
		text, err := api.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(c.ctx)
		if err != nil {
			return []string{err.Error()}
		}
		return strings.Split(strings.TrimSpace(string(text)), "\n")
	}
	var pods corev1.PodList
	c.must(c.api.List(c.ctx, &pods, client.InNamespace(c.namespace)))
	for _, pod := range pods.Items {
		if runName(&pod) == c.name {
			lines = append(append(lines, "log of "+pod.Name+":"), read(&pod, 12)...)
		}
	}
	for _, pod := range c.operators() {
		lines = append(append(lines, "log of "+pod.Name+":"), filter(read(&pod, 20000), func(line string) bool {
			return strings.Contains(line, c.namespace) && (strings.Contains(line, c.name+"-") || strings.Contains(line, c.name+`"`))
		})...)
	}
	return lines
}

func describePod(pod *corev1.Pod) string {
	words := []string{pod.Spec.NodeName, string(pod.Status.Phase), pod.Status.Reason}
	if pod.DeletionTimestamp != nil {
		words = append(words, "deleted")
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget {
			words = append(words, condition.Reason)
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if end := container.State.Terminated; end != nil && end.ExitCode != 0 {
			words = append(words, fmt.Sprintf("%s: %d %s %.600s", container.Name, end.ExitCode, end.Reason, end.Message))
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
