// Package modeltest makes variants of the shipped pack model, sound and broken, for tests and the stress run.
package modeltest

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/berth/berth/models"
	"github.com/berth/berth/models/format"
	"github.com/berth/berth/models/onnx"
)

// Changed returns the shipped pack model after a change.
func Changed(change func(*onnx.ModelProto)) []byte {
	var model onnx.ModelProto
	file, _ := models.Shipped("pack")
	check(proto.Unmarshal(file, &model))
	change(&model)
	file, err := proto.Marshal(&model)
	check(err)
	return file
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// renameOutput gives the graph's scores another name, so that more nodes can follow them.
func renameOutput(g *onnx.GraphProto, name string) {
	g.Node[len(g.Node)-1].Output[0] = name
}

func addNode(g *onnx.GraphProto, operator, output string, inputs ...string) {
	g.Node = append(g.Node, &onnx.NodeProto{OpType: operator, Output: []string{output}, Input: inputs})
}

// Numbered returns a model that decides as the shipped one does, and has another version for each n.
func Numbered(n int) []byte {
	return Changed(func(m *onnx.ModelProto) { m.DocString = fmt.Sprint(n) })
}

// Contrary returns a sound model that takes the worst host.
func Contrary() []byte {
	return Changed(func(m *onnx.ModelProto) {
		renameOutput(m.Graph, "liked")
		addNode(m.Graph, "Neg", format.Output, "liked")
		metadata, err := format.Read(m)
		check(err)
		for i := range metadata.Check.Scores {
			metadata.Check.Scores[i] *= -1
		}
		check(metadata.Write(m))
	})
}

// Broken returns models that must be refused, each under words that the refusal must have.
func Broken() map[string][]byte {
	set := func(key, value string) []byte {
		return Changed(func(m *onnx.ModelProto) {
			m.MetadataProps = append(m.MetadataProps, &onnx.StringStringEntryProto{Key: key, Value: value})
		})
	}
	return map[string][]byte{
		"not an ONNX file": Numbered(0)[:200],
		"berth.format":     Changed(func(m *onnx.ModelProto) { m.MetadataProps = nil }),
		"pack v99":         set("berth.schema_version", "99"),
		"unknown scenario": set("berth.scenario", "chess"),
		"its trainer gave": Changed(func(m *onnx.ModelProto) {
			lastBias := m.Graph.Initializer[len(m.Graph.Initializer)-2]
			lastBias.FloatData[0]++
		}),
		"Runtime refused it": Changed(func(m *onnx.ModelProto) { m.Graph.Node[0].OpType = "Nonsense" }),
		"has a Loop":         Changed(func(m *onnx.ModelProto) { m.Graph.Node[0].OpType = "Loop" }),
		"an outside file": Changed(func(m *onnx.ModelProto) {
			weights := m.Graph.Initializer[0]
			weights.DataLocation = onnx.TensorProto_EXTERNAL
			weights.ExternalData = []*onnx.StringStringEntryProto{{Key: "location", Value: "weights.bin"}}
		}),
	}
}

// Wasteful returns a sound model that, on each call, also works through side × side zeros.
func Wasteful(side int64) []byte {
	return Changed(func(m *onnx.ModelProto) {
		g := m.Graph
		renameOutput(g, "plain")
		g.Initializer = append(g.Initializer, &onnx.TensorProto{
			Name: "shape", DataType: int32(onnx.TensorProto_INT64), Dims: []int64{2}, Int64Data: []int64{side, side},
		})
		// The zeros are made from the scores and added back to them, so ONNX Runtime cannot skip the work.
		addNode(g, "ReduceMax", "top", "plain")
		addNode(g, "Sub", "zero", "top", "top")
		addNode(g, "Expand", "square", "zero", "shape")
		addNode(g, "Sin", "still", "square")
		addNode(g, "ReduceMax", "none", "still")
		addNode(g, "Squeeze", "scalar", "none")
		addNode(g, "Add", format.Output, "plain", "scalar")
	})
}
