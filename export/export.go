// Package export writes a checkpoint's best network as a standard ONNX file.
package export

import (
	"bytes"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/models/format"
	"github.com/berth/berth/models/onnx"
	"github.com/berth/berth/trainer/checkpoint"
	"github.com/berth/berth/trainer/nn"
)

// The editions of the file format and of the operators that a model declares.
const (
	irVersion = 8
	opset     = 17
)

// ONNX returns the model file of a checkpoint. The same checkpoint gives the same bytes.
func ONNX(c *checkpoint.Checkpoint) ([]byte, error) {
	metadata := c.Model
	_, schema, err := rules.Schema(metadata.Scenario, metadata.Schema, metadata.SchemaVersion, metadata.Hosts)
	if err != nil {
		return nil, err
	}
	width := len(schema.Columns)
	metadata.Check = format.Check{
		Features: slices.Collect(slices.Chunk(c.Probe, width)),
		Scores:   c.Best.Forward(c.Probe, new(nn.Scratch)),
	}
	model := &onnx.ModelProto{
		IrVersion:    irVersion,
		OpsetImport:  []*onnx.OperatorSetIdProto{{Version: opset}},
		ProducerName: producer,
		Graph:        graph(c.Best, schema),
	}
	if err := metadata.Write(model); err != nil {
		return nil, err
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(model)
}

const producer = "berth"

// IsOurs reports whether a file that begins so was written by ONNX. Its first fields are always the same.
func IsOurs(head []byte) bool {
	start, _ := proto.Marshal(&onnx.ModelProto{IrVersion: irVersion, ProducerName: producer}) // it cannot fail
	return bytes.HasPrefix(head, start)
}

// builder chains nodes, each taking the output of the one before.
type builder struct {
	*onnx.GraphProto
	// last names the output of the latest node.
	last string
}

// then adds a node whose inputs are the latest output and some constants.
func (b *builder) then(operator string, constants ...*onnx.TensorProto) *onnx.NodeProto {
	node := &onnx.NodeProto{OpType: operator, Name: fmt.Sprint(operator, len(b.Node)), Input: []string{b.last}}
	for i, constant := range constants {
		constant.Name = fmt.Sprint(node.GetName(), "_", i)
		node.Input = append(node.Input, constant.GetName())
		b.Initializer = append(b.Initializer, constant)
	}
	b.last = node.GetName() + "_out"
	node.Output = []string{b.last}
	b.Node = append(b.Node, node)
	return node
}

// table adds a look-up of the row of a table at which the input has its 1.
func (b *builder) table(l *nn.Layer) {
	state := b.then("ArgMax")
	state.Attribute = []*onnx.AttributeProto{{Name: "axis", Type: onnx.AttributeProto_INT, I: 1}}
	lookup := b.then("Gather", floats(l.Weights(), l.In, l.Out))
	slices.Reverse(lookup.GetInput()) // Gather takes the table first, and then the index
}

// dense adds a layer and its activation.
func (b *builder) dense(l *nn.Layer) {
	b.then("Gemm", floats(l.Weights(), l.In, l.Out), floats(l.Bias(), l.Out))
	if l.Activation != nn.Linear {
		b.then(string(l.Activation))
	}
}

// graph maps features, [candidates][columns], to scores, [candidates].
func graph(net nn.Net, schema *feature.Schema) *onnx.GraphProto {
	candidates := varyingAxis("candidates")
	columns := fixedAxis(len(schema.Columns))
	b := builder{last: format.Input, GraphProto: &onnx.GraphProto{
		Name:   "policy",
		Input:  []*onnx.ValueInfoProto{declare(format.Input, candidates, columns)},
		Output: []*onnx.ValueInfoProto{declare(format.Output, candidates)},
	}}
	if schema.Flat() { // a flat network takes all the rows as one
		b.then("Reshape", integers(1, int64(net.In())))
	}
	if schema.Table {
		b.table(net[0])
	} else {
		for _, l := range net {
			b.dense(l)
		}
	}
	flatten := b.then("Reshape", integers(-1))
	flatten.Output[0] = format.Output
	return b.GraphProto
}

func varyingAxis(name string) *onnx.TensorShapeProto_Dimension {
	return &onnx.TensorShapeProto_Dimension{Value: &onnx.TensorShapeProto_Dimension_DimParam{DimParam: name}}
}

func fixedAxis(length int) *onnx.TensorShapeProto_Dimension {
	return &onnx.TensorShapeProto_Dimension{Value: &onnx.TensorShapeProto_Dimension_DimValue{DimValue: int64(length)}}
}

// declare describes an input or output of float32 values.
func declare(name string, dims ...*onnx.TensorShapeProto_Dimension) *onnx.ValueInfoProto {
	tensor := &onnx.TypeProto_Tensor{ElemType: int32(onnx.TensorProto_FLOAT), Shape: &onnx.TensorShapeProto{Dim: dims}}
	valueType := &onnx.TypeProto{Value: &onnx.TypeProto_TensorType{TensorType: tensor}}
	return &onnx.ValueInfoProto{Name: name, Type: valueType}
}

// floats is a constant of the given shape.
func floats(values []float32, dims ...int) *onnx.TensorProto {
	t := &onnx.TensorProto{DataType: int32(onnx.TensorProto_FLOAT), FloatData: values}
	for _, dim := range dims {
		t.Dims = append(t.Dims, int64(dim))
	}
	return t
}

// integers is a constant with one axis.
func integers(values ...int64) *onnx.TensorProto {
	dims := []int64{int64(len(values))}
	return &onnx.TensorProto{DataType: int32(onnx.TensorProto_INT64), Int64Data: values, Dims: dims}
}
