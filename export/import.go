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
	constants := map[string]*onnx.TensorProto{}
	for _, t := range model.GetGraph().GetInitializer() {
		constants[t.GetName()] = t
	}
	var net nn.Net
	for _, node := range model.GetGraph().GetNode() {
		switch op, in := node.GetOpType(), node.GetInput(); {
		case op == "Gemm" && len(in) == 3:
			weights, bias := values(constants[in[1]]), values(constants[in[2]])
			net = append(net, &nn.Layer{In: len(weights) / max(len(bias), 1), Out: len(bias), Params: slices.Concat(weights, bias)})
		case (op == string(nn.ReLU) || op == string(nn.Tanh)) && net != nil:
			net[len(net)-1].Activation = nn.Activation(op)
		case op != "Reshape":
			return nil, fmt.Errorf("it has a %.40s node, and only Gemm, Relu, Tanh and Reshape can be trained further", op)
		}
	}
	if err := net.Check(); err != nil {
		return nil, err
	}
	if rows := slices.Concat(metadata.Check.Features...); len(rows) < net.In() || !metadata.Check.Matches(net.Forward(rows, new(nn.Scratch))) {
		return nil, errors.New("read as a chain of dense layers, it does not give its check vectors")
	}
	return net, nil
}

func values(t *onnx.TensorProto) []float32 {
	raw := make([]float32, len(t.GetRawData())/4)
	_, _ = binary.Decode(t.GetRawData(), binary.LittleEndian, raw) // it is long enough
	return append(raw, t.GetFloatData()...)
}
