package kube

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/go-faster/jx"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Args is kube-scheduler's ExtenderArgs, with only the names of its nodes, which point into the body.
type Args struct {
	Pod   *corev1.Pod
	Nodes [][]byte
}

// maxPodBytes is above the most that etcd stores for one object.
const maxPodBytes = 2 << 20

// hugeExponent finds quantities such as "1e999999999", which Kubernetes' own parser would take hours over.
var hugeExponent = regexp.MustCompile(`[\d.][eE][-+]?\d{4,}`)

// ReadArgs decodes a prioritize call with at most so many nodes. Its errors quote nothing of the
// pod, whose environment may hold secrets.
func ReadArgs(body []byte, maxNodes int) (*Args, error) {
	args := new(Args)
	name := func(d *jx.Decoder) error {
		text, err := d.StrBytes()
		if args.Nodes = append(args.Nodes, text); len(args.Nodes) > maxNodes {
			return fmt.Errorf("it has more than the limit of %d nodes (max-hosts)", maxNodes)
		}
		return err
	}
	err := jx.DecodeBytes(body).ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch {
		case d.Next() == jx.Null:
		case bytes.EqualFold(key, []byte("Pod")):
			args.Pod, err = readPod(d)
			return err
		case bytes.EqualFold(key, []byte("NodeNames")):
			return d.Arr(name)
		case bytes.EqualFold(key, []byte("Nodes")):
			return within(d, "items", func(d *jx.Decoder) error {
				return d.Arr(func(d *jx.Decoder) error {
					return within(d, "metadata", func(d *jx.Decoder) error { return within(d, "name", name) })
				})
			})
		}
		return d.Skip()
	})
	if err == nil && args.Pod == nil {
		err = errors.New("it has no Pod")
	}
	return args, err
}

// within reads one key of an object, and skips the rest.
func within(d *jx.Decoder, wanted string, read func(*jx.Decoder) error) error {
	return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		if string(key) != wanted || d.Next() == jx.Null {
			return d.Skip()
		}
		return read(d)
	})
}

// resources is corev1.ResourceRequirements with quantities that are checked before they are parsed.
type resources struct {
	Requests quantities `json:"requests"`
}

type quantities corev1.ResourceList

func (q *quantities) UnmarshalJSON(text []byte) error {
	if len(text) > 1<<14 || hugeExponent.Match(text) {
		return errors.New("a quantity is absurd")
	}
	return json.Unmarshal(text, (*corev1.ResourceList)(q))
}

type container struct {
	Resources     resources                      `json:"resources"`
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy"`
}

// readPod decodes only what the advice depends on.
func readPod(d *jx.Decoder) (*corev1.Pod, error) {
	raw, err := d.Raw()
	if err != nil || len(raw) > maxPodBytes || bytes.Count(raw, []byte{'{'}) > 50_000 {
		return nil, errors.New("its Pod is not JSON of a size that Kubernetes could store")
	}
	var slim struct {
		Metadata struct {
			Name, Namespace string
			UID             types.UID
			Labels          map[string]string
			OwnerReferences []metav1.OwnerReference
		}
		Spec struct {
			Containers, InitContainers []container
			Overhead                   quantities
			Resources                  *resources
		}
	}
	if json.Unmarshal(raw, &slim) != nil {
		return nil, errors.New("its Pod is not a pod")
	}
	containers := func(from []container) (list []corev1.Container) {
		for _, c := range from {
			list = append(list, corev1.Container{RestartPolicy: c.RestartPolicy, Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList(c.Resources.Requests)}})
		}
		return list
	}
	m, spec := slim.Metadata, slim.Spec
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: m.Name, Namespace: m.Namespace, UID: m.UID, Labels: m.Labels, OwnerReferences: m.OwnerReferences},
		Spec:       corev1.PodSpec{Containers: containers(spec.Containers), InitContainers: containers(spec.InitContainers), Overhead: corev1.ResourceList(spec.Overhead)},
	}
	if spec.Resources != nil {
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList(spec.Resources.Requests)}
	}
	return pod, nil
}

// AppendScores appends the reply: 10 for the best node and 0 for the others, which outweighs the
// scheduler's own packing and spreading. With best "", all get 0 and the scheduler decides alone.
func (a *Args) AppendScores(reply []byte, best string) []byte {
	w := jx.Writer{Buf: append(reply, '[')}
	for i, name := range a.Nodes {
		if i > 0 {
			w.Comma()
		}
		w.RawStr(`{"Host":`)
		if w.ByteStr(name); string(name) == best && best != "" {
			w.RawStr(`,"Score":10}`)
		} else {
			w.RawStr(`,"Score":0}`)
		}
	}
	return append(w.Buf, ']')
}
