//go:build faults

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// disruptAll lets a fault of a node explain one restart in each run, also in those that start before done is called.
func (r *round) disruptAll() (done func()) {
	for _, run := range r.active() {
		run.disruptions++
	}
	r.away++
	return func() { r.away-- }
}

// reboot cuts a node's power for a moment. One that is unfit rejects its pods when it boots, as a GPU node
// does whose device plugin is not up yet.
func (r *round) reboot(f fault, fit bool) string {
	node := r.pickPod(f, r.working(f)).Spec.NodeName
	defer r.disruptAll()()
	if !fit {
		defer r.mending().setFit(node, true)
	}
	r.withoutNode(node, func() {
		r.setFit(node, fit)
		r.sleep(f.length / 3)
	})
	if !fit {
		r.await(node+" has rejected its pods", func() bool {
			return len(r.pods(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node && pod.Spec.NodeSelector[fitLabel] != "" })) == 0
		})
	}
	return node
}

// cutOff isolates a node for less time than Kubernetes needs to notice, and often for more than a group does.
func (r *round) cutOff(f fault) string {
	working := r.working(f)
	inGroup := func(pod *corev1.Pod) bool { return pod.Spec.Subdomain != "" && working(pod) }
	pod := r.pickPod(f, func(pod *corev1.Pod) bool { return working(pod) && (inGroup(pod) || len(r.pods(inGroup)) == 0) })
	defer r.disruptAll()()
	length := f.length + 4*time.Second
	r.withNodeCutOff(pod.Spec.NodeName, func() { r.sleep(length) })
	return fmt.Sprintf("%s for %s, with %s", pod.Spec.NodeName, length, pod.Name)
}

// spareNode returns a node without which the operator goes on.
func (r *round) spareNode(f fault) string {
	var operators []corev1.Pod
	r.await("both replicas are ready", func() bool { operators = r.operators(); return len(operators) == 2 })
	spare := filter(nodes, func(node string) bool {
		return slices.ContainsFunc(operators, func(pod corev1.Pod) bool { return pod.Spec.NodeName != node })
	})
	return spare[f.pick%len(spare)]
}

// hostages starts a run of each shape, and returns their pods on a node once each script is held there, amid its epochs.
// Exactly one rank of a group is on that node.
func (r *round) hostages(node string, shapes ...string) []*corev1.Pod {
	runs, pods := make([]*run, len(shapes)), make([]*corev1.Pod, len(shapes))
	r.await("scripts are held on "+node, func() bool {
		for i, name := range shapes {
			if runs[i] == nil {
				runs[i] = extraRun(name)
				runs[i].prefers = node
				r.start(runs[i])
			}
			waiting := r.pods(func(pod *corev1.Pod) bool {
				// Only a pod that was ready shows that its node has gone silent.
				ready := len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready
				return ready && r.runOf(pod) == runs[i] && slices.ContainsFunc(r.entries(), func(e entry) bool { return e.pod == pod.Name && e.event == held })
			})
			here := filter(waiting, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })
			switch pods[i] = nil; {
			case len(waiting) < runs[i].steps[0].ranks():
			case len(here) == 1:
				pods[i] = &here[0]
			default: // The scheduler chose otherwise.
				r.flag(runs[i], holdFlag, false, nodes...)
				runs[i] = nil
			}
		}
		return !slices.Contains(pods, nil)
	})
	return pods
}

// awaitMove lets the hostages' runs go on without a node, and waits until their segments have ended.
func (r *round) awaitMove(node string, pods []*corev1.Pod) (took time.Duration) {
	since := time.Now()
	for _, pod := range pods {
		r.flag(r.runOf(pod), holdFlag, false, filter(nodes, func(other string) bool { return other != node })...)
	}
	for _, pod := range pods {
		var sr v1alpha1.StepRun
		r.await(pod.Name+" goes on elsewhere", func() bool {
			r.fill()
			r.must(r.witness.Get(r.ctx, r.key(pod.Labels[v1alpha1.StepRunLabel]), &sr))
			return sr.Status.Phase.Final()
		})
		// A group knows sooner than Kubernetes.
		if told := r.runOf(pod).steps[0].group || r.witness.gave(sr.Name, v1alpha1.ReasonNodeLost); sr.Status.Node == node || !told {
			r.Errorf("%s did not say that its node was lost and then move: %+v", sr.Name, sr.Status)
		}
	}
	return time.Since(since).Round(time.Second)
}

func (r *round) release(pods []*corev1.Pod) {
	for _, pod := range pods {
		r.flag(r.runOf(pod), holdFlag, false, nodes...)
	}
}

// killNode leaves a node off until a segment and a group that were running there have gone on elsewhere.
func (r *round) killNode(f fault) (struck string) {
	node := r.spareNode(f)
	pods := r.hostages(node, "epochs", "group")
	defer r.release(pods)
	defer r.disruptAll()()
	r.withoutNode(node, func() {
		struck = fmt.Sprintf("%s; %s and %s had ended elsewhere after %s", node, pods[0].Name, pods[1].Name, r.awaitMove(node, pods))
	})
	return struck
}

// cutOffForLong does the same to a node that goes on running. Its rank must stop by itself. Its other pod gets
// the store back before the kubelet can stop it, and so tries to commit a step that already has a result.
func (r *round) cutOffForLong(f fault) (struck string) {
	node := r.spareNode(f)
	pods := r.hostages(node, "epochs", "group")
	defer r.release(pods)
	defer r.disruptAll()()
	defer r.mending().awaitNode(node)
	r.withNodeCutOff(node, func() {
		cut := time.Now()
		defer func() { r.cuts = append(r.cuts, absence{node, cut, time.Now()}) }()
		moved := r.awaitMove(node, pods)
		before, back := r.objects(resultsDir), time.Now()
		r.testcluster("reconnect", node, "store")
		r.release(pods)
		_, id, _ := strings.Cut(pods[0].Status.ContainerStatuses[0].ContainerID, "://")
		r.await(pods[0].Name+" has made its late write", func() bool {
			r.sleep(time.Second)
			r.fill()
			return !strings.Contains(r.testcluster("containers", node), id)
		})
		if !slices.ContainsFunc(r.entries(), func(e entry) bool { return e.pod == pods[0].Name && e.event == ended && e.at.After(back) }) {
			r.Errorf("%s did not finish its script once the store was back, so there was no late write", pods[0].Name)
		}
		after := r.objects(resultsDir)
		if maps.DeleteFunc(before, func(key string, at time.Time) bool { return after[key].Equal(at) }); len(before) > 0 {
			r.Errorf("a late write from %s replaced %v", node, before)
		}
		struck = fmt.Sprintf("%s; %s and %s had ended elsewhere after %s, and the late write took %s",
			node, pods[0].Name, pods[1].Name, moved, time.Since(back).Round(time.Second))
	})
	return struck
}

// absence is a time for which a node was cut off for long.
type absence struct {
	node     string
	from, to time.Time
}
