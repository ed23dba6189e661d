package volcano

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/go-faster/jx"
	corev1 "k8s.io/api/core/v1"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/memory"
	"github.com/berth/berth/serve/wire"
)

// A call has every pod of every node, whole, and so may be far larger than any other body. It is read as it arrives.
const (
	// maxNodeBytes bounds the text of one node with its pods, and that of the task.
	maxNodeBytes = 32 << 20
	bufferBytes  = 64 << 10
)

var errLimit = errors.New("it is past a limit")

// reader fills in a call.
type reader struct {
	Call
	limits    wire.Limits
	converter *objects.Converter
	residents objects.Residents
	// stream, if the call is read from one, is given a new allowance after each node.
	stream *io.LimitedReader
	// running counts the nodes' tasks, and keptBytes the text that was kept of the nodes themselves.
	running, keptBytes int
}

// Read decodes a call that is all in memory.
func Read(ctx context.Context, body []byte, converter *objects.Converter, limits wire.Limits) (*Call, error) {
	r := &reader{limits: limits, converter: converter}
	return r.read(ctx, jx.DecodeBytes(body))
}

// ReadStream decodes a call as it arrives. The limit on a body applies to what is kept of it.
func ReadStream(ctx context.Context, body io.Reader, converter *objects.Converter, limits wire.Limits) (*Call, error) {
	r := &reader{limits: limits, converter: converter, stream: &io.LimitedReader{R: body, N: maxNodeBytes}}
	return r.read(ctx, jx.Decode(r.stream, bufferBytes))
}

func (r *reader) read(ctx context.Context, d *jx.Decoder) (*Call, error) {
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "task":
			return d.ObjBytes(r.taskField)
		case "nodes":
			return d.Arr(func(d *jx.Decoder) error { return r.node(ctx, d) })
		}
		return d.Skip()
	})
	if err == nil && r.task.name == "" {
		err = errors.New("it has no task with a name")
	}
	return &r.Call, err
}

func (r *reader) taskField(d *jx.Decoder, key []byte) (err error) {
	switch {
	case d.Next() == jx.Null:
	case string(key) == "Name":
		r.task.name, err = d.Str()
		return err
	case string(key) == "Resreq":
		r.task.request, err = r.vector(d)
		return err
	case string(key) == "Pod":
		pod, err := objects.Pods.Decode(d)
		if err == nil {
			r.pod = r.converter.Pod(pod.(*corev1.Pod))
		}
		return err
	}
	return d.Skip()
}

func (r *reader) node(ctx context.Context, d *jx.Decoder) error {
	var n nodeInfo
	residentBytes := r.residents.Bytes
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error { return r.nodeField(d, key, &n) })
	r.nodes = append(r.nodes, n)
	r.keptBytes += n.textBytes()
	if len(r.nodes) > r.limits.Hosts || int64(r.keptBytes+r.residents.Bytes) > r.limits.BodyBytes {
		return errLimit
	}
	if r.stream != nil {
		r.stream.N = maxNodeBytes
	}
	return cmp.Or(err, memory.Take(ctx, r.footprint(&n, r.residents.Bytes-residentBytes)))
}

// footprint is about the memory of a node, here and in a state, if its pods added so much text to the residents.
func (r *reader) footprint(n *nodeInfo, residentBytes int) int {
	const perNode, perTask, perResource, perResidentByte = 1500, 300, 24, 8
	vectorBytes := perResource * len(r.resources)
	return perNode + n.textBytes() + 2*vectorBytes + (perTask+vectorBytes)*len(n.tasks) + perResidentByte*residentBytes
}

// textBytes is about how much text the node holds.
func (n *nodeInfo) textBytes() int {
	const overhead = 32 // of each label and taint
	sum := len(n.name)
	if n.node == nil {
		return sum
	}
	for _, label := range n.node.Labels {
		sum += overhead + len(label.Key) + len(label.Value)
	}
	for _, taint := range n.node.Taints {
		sum += overhead + len(taint.Key) + len(taint.Value) + len(taint.Effect)
	}
	return sum
}

func (r *reader) nodeField(d *jx.Decoder, key []byte, n *nodeInfo) (err error) {
	if d.Next() == jx.Null {
		return d.Skip()
	}
	switch string(key) {
	case "Name":
		n.name, err = d.Str()
	case "Allocatable":
		n.allocatable, err = r.vector(d)
	case "Idle":
		n.idle, err = r.vector(d)
	case "Node":
		n.node, err = r.nodeObject(d)
	case "Tasks":
		err = d.ObjBytes(func(d *jx.Decoder, _ []byte) error { return r.runningTask(d, n) })
	default:
		err = d.Skip()
	}
	return err
}

// nodeObject reads a node, and keeps only what a call needs of it.
func (r *reader) nodeObject(d *jx.Decoder) (*objects.Node, error) {
	object, err := objects.Nodes.Decode(d)
	if err != nil {
		return nil, err
	}
	node := r.converter.Node(object.(*corev1.Node))
	return &objects.Node{Labels: node.Labels, Taints: node.Taints, Price: node.Price}, nil
}

func (r *reader) runningTask(d *jx.Decoder, n *nodeInfo) error {
	r.running++
	if r.running > r.limits.RunningTasks {
		return errLimit
	}
	var task taskInfo
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		switch {
		case d.Next() == jx.Null:
		case string(key) == "Resreq":
			task.request, err = r.vector(d)
			return err
		case string(key) == "Pod":
			task.resident, err = r.residents.Read(d)
			return err
		}
		return d.Skip()
	})
	n.tasks = append(n.tasks, task)
	return err
}

// vector reads Volcano's Resource. Memory is in bytes and pods are whole; all else is in thousandths.
func (r *reader) vector(d *jx.Decoder) (cluster.Vector, error) {
	v := make(cluster.Vector, len(r.resources))
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch {
		case string(key) == "MilliCPU":
			return r.amount(d, &v, []byte("cpu"), 1)
		case string(key) == "Memory":
			return r.amount(d, &v, []byte("memory"), cluster.Unit)
		case string(key) != "ScalarResources" || d.Next() != jx.Object:
			return d.Skip()
		}
		return d.ObjBytes(func(d *jx.Decoder, name []byte) error {
			if string(name) == "pods" {
				return r.amount(d, &v, name, cluster.Unit)
			}
			return r.amount(d, &v, name, 1)
		})
	})
	return v, err
}

// amount reads one resource's number into v, which grows if the resource is new.
func (r *reader) amount(d *jx.Decoder, v *cluster.Vector, resource []byte, scale float64) error {
	const maxNameBytes = 1024
	at := slices.IndexFunc(r.resources, func(name string) bool { return name == string(resource) })
	if at < 0 {
		if len(r.resources) == r.limits.Resources || len(resource) > maxNameBytes {
			return errLimit
		}
		at = len(r.resources)
		r.resources = append(r.resources, string(resource))
		*v = append(*v, 0)
	}
	value, err := d.Float64()
	(*v)[at] = int64(max(0, min(math.Round(value*scale), cluster.MaxAmount)))
	return err
}
