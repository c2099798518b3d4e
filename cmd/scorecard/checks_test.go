package main

import (
	"fmt"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/roiergasias/roiergasias/api/v1alpha1"
)

// segments takes the seconds at which each ConfigMap and Job were created, and the Job completed.
func segments(times ...[3]int64) *children {
	var ch children
	for i, at := range times {
		sr := v1alpha1.StepRun{Spec: v1alpha1.StepRunSpec{Segment: int32(i + 1)}}
		sr.UID = types.UID(fmt.Sprint(i))
		made := func(second int64) metav1.ObjectMeta {
			return metav1.ObjectMeta{
				CreationTimestamp: metav1.Unix(second, 0),
				OwnerReferences:   []metav1.OwnerReference{{UID: sr.UID, Controller: new(true)}},
			}
		}
		ch.stepRuns.Items = append([]v1alpha1.StepRun{sr}, ch.stepRuns.Items...)
		ch.configMaps.Items = append(ch.configMaps.Items, corev1.ConfigMap{ObjectMeta: made(at[0])})
		ch.jobs.Items = append(ch.jobs.Items, batchv1.Job{
			ObjectMeta: made(at[1]),
			Status:     batchv1.JobStatus{CompletionTime: new(metav1.Unix(at[2], 0))},
		})
	}
	return &ch
}

func TestTheOrderCheckTellsRightFromWrong(t *testing.T) {
	if err := segments([3]int64{1, 1, 5}, [3]int64{5, 6, 9}).inOrder(); err != nil {
		t.Errorf("a right order was refused: %v", err)
	}
	for want, ch := range map[string]*children{
		"segment 2 started before":         segments([3]int64{1, 1, 5}, [3]int64{4, 5, 9}),
		"segment 1 got its Job before its": segments([3]int64{2, 1, 5}),
	} {
		if err := ch.inOrder(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
