package objects

import (
	"github.com/go-faster/jx"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/env/cluster"
)

// Resident is a running pod as other pods' rules know it.
type Resident struct {
	Controller  Controller
	Constraints cluster.Constraints
}

// Residents reads running pods from JSON, for a caller that is sent thousands with every call. It decodes the
// replicas of a service once, and they share the result. The zero value is ready.
type Residents struct {
	// Bytes is the length of all the text that it has kept.
	Bytes int

	known map[string]*Resident
	text  jx.Writer
}

var residentFields = only(fields{
	"metadata": only(fields{
		"namespace":         whole,
		"labels":            whole,
		"ownerReferences":   whole,
		"deletionTimestamp": whole,
		"annotations":       only(fields{corev1.MirrorPodAnnotationKey: whole, daemonSetPod: whole}),
	}),
})

// Read reads one pod.
func (r *Residents) Read(d *jx.Decoder) (*Resident, error) {
	r.text.Reset()
	if err := residentFields(d, &r.text); err != nil {
		return nil, err
	}
	if resident := r.known[string(r.text.Buf)]; resident != nil {
		return resident, nil
	}
	var pod corev1.Pod
	if err := unmarshal(r.text.Buf, &pod); err != nil {
		return nil, err
	}
	resident := new(Resident)
	resident.Controller, resident.Constraints = identify(&pod.ObjectMeta)
	if r.known == nil {
		r.known = map[string]*Resident{}
	}
	r.known[string(r.text.Buf)] = resident
	r.Bytes += len(r.text.Buf)
	return resident, nil
}
