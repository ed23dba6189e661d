package kube

import (
	"strings"
	"testing"
)

// FuzzAdmission checks that no pod is refused, and that nothing of a request gets into the patch.
func FuzzAdmission(f *testing.F) {
	f.Add(`{"request":{"uid":"1","object":{"metadata":{"ownerReferences":[{"kind":"ReplicaSet"}]},
		"spec":{"schedulerName":"default-scheduler","nodeName":""}}}}`)
	const patch = `[{"op":"add","path":"/spec/schedulerName","value":"berth"}]`
	admission := &Admission{AdmissionConfig: AdmissionConfig{Scheduler: "berth"}}
	admission.alive.Store(true)
	f.Fuzz(func(t *testing.T, body string) {
		reply, err := admission.Review(strings.NewReader(body))
		if err != nil {
			return
		}
		if got := reply.Response; !got.Allowed || got.Patch != nil && string(got.Patch) != patch {
			t.Fatalf("got %+v", got)
		}
	})
}
