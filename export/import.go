package export

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/berth/berth/models/format"
	"github.com/berth/berth/models/onnx"
	"github.com/berth/berth/trainer/nn"
)

// Network returns the network in a model file, to train it further. The graph must be a chain of
// dense layers, as ONNX writes, and must give the file's check vectors when read as one.
func Network(file []byte) (nn.Net, error) {
	var model onnx.ModelProto
	if err := proto.Unmarshal(file, &model); err != nil {
		return nil, err
	}
	metadata, err := format.Read(&model)
	if err != nil {
		return nil, err
	}
	net, err := layers(model.GetGraph())
	if err != nil {
		return nil, err
	}
	rows := slices.Concat(metadata.Check.Features...)
	if len(rows) < net.In() || !metadata.Check.Matches(net.Forward(rows, new(nn.Scratch))) {
		return nil, errors.New("read as a chain of dense layers, it does not give its check vectors")
	}
	return net, nil
}

// layers reads a graph's nodes in order as dense layers, and checks that they fit together.
func layers(graph *onnx.GraphProto) (nn.Net, error) {
	constants := map[string]*onnx.TensorProto{}
	for _, t := range graph.GetInitializer() {
		constants[t.GetName()] = t
	}
	var net nn.Net
	for _, node := range graph.GetNode() {
		op, in := node.GetOpType(), node.GetInput()
		activation := nn.Activation(op)
		switch {
		case op == "Gemm" && len(in) == 3: // the rows, the weights and the bias
			net = append(net, layer(values(constants[in[1]]), values(constants[in[2]])))
		case (activation == nn.ReLU || activation == nn.Tanh) && net != nil:
			net[len(net)-1].Activation = activation
		case op != "Reshape":
			return nil, fmt.Errorf("it has a %.40s node, and only Gemm, Relu, Tanh and Reshape can be trained further",
				op)
		}
	}
	return net, net.Check()
}

func layer(weights, bias []float32) *nn.Layer {
	return &nn.Layer{In: len(weights) / max(len(bias), 1), Out: len(bias), Params: slices.Concat(weights, bias)}
}

// values returns a tensor's numbers, which an exporter may store as raw bytes or as a list.
func values(t *onnx.TensorProto) []float32 {
	const floatBytes = 4
	raw := make([]float32, len(t.GetRawData())/floatBytes)
	_, _ = binary.Decode(t.GetRawData(), binary.LittleEndian, raw) // it cannot fail, since raw is sized to the data
	return append(raw, t.GetFloatData()...)
}
