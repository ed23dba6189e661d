package kube

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-faster/jx"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/kube/objects"
)

// Args is kube-scheduler's ExtenderArgs, with only the names of its nodes, which point into the body.
type Args struct {
	Pod   *corev1.Pod
	Nodes [][]byte

	maxNodes int
}

// Read decodes a prioritize call with at most so many nodes, reusing a's memory. Its errors quote nothing of the
// pod, whose environment may hold secrets.
func (a *Args) Read(body []byte, maxNodes int) error {
	*a = Args{Nodes: slices.Grow(a.Nodes[:0], 1), maxNodes: maxNodes} // never nil, which would offer every node
	if err := jx.DecodeBytes(body).ObjBytes(a.readField); err != nil {
		return err
	}
	if a.Pod == nil {
		return errors.New("it has no Pod")
	}
	return nil
}

func (a *Args) readField(d *jx.Decoder, key []byte) error {
	switch {
	case d.Next() == jx.Null:
	case bytes.EqualFold(key, []byte("Pod")):
		pod, err := objects.Pods.Decode(d)
		if err != nil {
			return errors.New("its Pod is not a pod that Kubernetes could store")
		}
		a.Pod = pod.(*corev1.Pod)
		return nil
	case bytes.EqualFold(key, []byte("NodeNames")):
		return d.Arr(a.readName)
	case bytes.EqualFold(key, []byte("Nodes")):
		return within(d, "items", func(d *jx.Decoder) error { return d.Arr(a.readNode) })
	}
	return d.Skip()
}

func (a *Args) readNode(d *jx.Decoder) error {
	return within(d, "metadata", func(d *jx.Decoder) error { return within(d, "name", a.readName) })
}

func (a *Args) readName(d *jx.Decoder) error {
	if len(a.Nodes) == a.maxNodes {
		return fmt.Errorf("it has more than the limit of %d nodes (max-hosts)", a.maxNodes)
	}
	name, err := d.StrBytes()
	a.Nodes = append(a.Nodes, name)
	return err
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

// AppendScores appends the reply, in which each node's score is its grade. With no grades, all get 0 and the
// scheduler decides alone. It takes a node that is left out as 0, so such nodes are listed only for GradeAll.
func (a *Args) AppendScores(reply []byte, grades []advisor.Grade, grading advisor.Grading) []byte {
	w := jx.Writer{Buf: reply}
	w.ArrStart()
	listed := false
	for i, name := range a.Nodes {
		grade := advisor.Infeasible
		if grades != nil {
			grade = grades[i]
		}
		if grade == advisor.Infeasible && grading != advisor.GradeAll {
			continue
		}
		if listed {
			w.Comma()
		}
		listed = true
		w.RawStr(`{"Host":`)
		w.ByteStr(name)
		w.RawStr(`,"Score":`)
		w.UInt8(uint8(grade))
		w.ObjEnd()
	}
	w.ArrEnd()
	return w.Buf
}
