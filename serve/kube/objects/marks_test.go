package objects_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/serve/kube/objects"
)

func TestAMarkCountsOnlyWhileTheCordonIsBerths(t *testing.T) {
	marked := objects.Mark{Stage: objects.Freed, Run: "r"}
	for name, c := range map[string]struct {
		cordoned       bool
		manager, field string
		want           objects.Mark
	}{
		"Berth has cordoned it":              {true, "berth", "unschedulable", marked},
		"a controller has tainted it":        {true, "kube-controller-manager", "taints", marked},
		"someone has uncordoned it":          {false, "berth", "unschedulable", objects.Mark{}},
		"someone has cordoned it themselves": {true, "kubectl", "unschedulable", objects.Mark{}},
	} {
		fields := new(metav1.FieldsV1)
		fields.SetRawString(`{"f:spec":{"f:` + c.field + `":{}}}`)
		node := &corev1.Node{Spec: corev1.NodeSpec{Unschedulable: c.cordoned}}
		node.Annotations = map[string]string{"berth/cordon": "freed", "berth/run": "r"}
		node.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: c.manager, FieldsV1: fields}}
		if got := objects.MarkOf(node); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
