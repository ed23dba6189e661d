package models

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// nest wraps the bytes of a message in fields, the outermost first. These tests spell out the format's
// field numbers, so that they fail if onnx.proto lacks a field or has a wrong number.
func nest(inner []byte, path ...protowire.Number) []byte {
	for _, number := range slices.Backward(path) {
		tag := protowire.AppendTag(nil, number, protowire.BytesType)
		inner = protowire.AppendBytes(tag, inner)
	}
	return inner
}

func text(number protowire.Number, value string) []byte { return nest([]byte(value), number) }

func integer(number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value)
}

// inspectWith inspects the shipped pack model with more fields, which protobuf merges into it.
func inspectWith(fields []byte) error {
	file, _ := Shipped("pack")
	_, err := Inspect("changed", append(file, fields...))
	return err
}

// nodePaths leads from a model to each place where a node can be.
var nodePaths = map[string][]protowire.Number{
	"the graph":                      {7, 1},
	"an attribute's graph":           {7, 1, 5, 6, 1},
	"an attribute's list of graphs":  {7, 1, 5, 11, 1},
	"a graph in a graph":             {7, 1, 5, 6, 1, 5, 11, 1},
	"a function":                     {25, 7},
	"a function's default attribute": {25, 11, 6, 1},
	"the start of training":          {20, 1, 1},
	"the training algorithm":         {20, 2, 1},
}

// tensorPaths leads from a model to each place where a tensor can be.
var tensorPaths = map[string][]protowire.Number{
	"an initializer":                        {7, 5},
	"a sparse initializer's values":         {7, 15, 1},
	"a sparse initializer's indices":        {7, 15, 2},
	"an attribute's tensor":                 {7, 1, 5, 5},
	"an attribute's list of tensors":        {7, 1, 5, 10},
	"an attribute's sparse tensor":          {7, 1, 5, 22, 1},
	"an attribute's list of sparse tensors": {7, 1, 5, 23, 2},
	"a nested graph's initializer":          {7, 1, 5, 6, 5},
	"a constant in a function":              {25, 7, 5, 5},
	"a function's default attribute":        {25, 11, 5},
}

func TestALoopIsRefusedAtAnyDepth(t *testing.T) {
	const opType = 4
	for place, path := range nodePaths {
		if err := inspectWith(nest(text(opType, "Relu"), path...)); err != nil {
			t.Errorf("a Relu in %s: %v", place, err)
		}
		err := inspectWith(nest(text(opType, "Loop"), path...))
		if err == nil || !strings.Contains(err.Error(), "has a Loop") {
			t.Errorf("a Loop in %s: %v", place, err)
		}
	}
}

func TestAnOutsideFileIsRefusedAtAnyDepth(t *testing.T) {
	const rawData, externalData, dataLocation = 9, 13, 14
	outside := [][]byte{integer(dataLocation, 1), nest(text(1, "location"), externalData)}
	for place, path := range tensorPaths {
		if err := inspectWith(nest(text(rawData, "1234"), path...)); err != nil {
			t.Errorf("plain data in %s: %v", place, err)
		}
		for _, tensor := range outside {
			err := inspectWith(nest(tensor, path...))
			if err == nil || !strings.Contains(err.Error(), "an outside file") {
				t.Errorf("outside data in %s: %v", place, err)
			}
		}
	}
}

func TestAnUnknownPartOfTheModelIsRefused(t *testing.T) {
	if err := inspectWith(text(99, "")); err == nil || !strings.Contains(err.Error(), "field 99") {
		t.Errorf("got %v", err)
	}
}

func TestWhatOtherExportersAddIsAccepted(t *testing.T) {
	for part, fields := range map[string][]byte{
		"the producer's version":       text(3, "2.5.0"),
		"the model's domain":           text(4, "example"),
		"the model's version":          integer(5, 3),
		"the model's description":      text(6, "a policy"),
		"the graph's description":      nest(text(10, "main"), 7),
		"the shape of a value":         nest(text(1, "hidden"), 7, 13),
		"a node's metadata":            nest(text(1, "namespace"), 7, 1, 9),
		"an attribute of integers":     nest(slices.Concat(integer(8, 1), integer(20, 7)), 7, 1, 5),
		"dimensions that are unpacked": nest(slices.Concat(integer(1, 2), integer(1, 3)), 7, 5),
	} {
		if err := inspectWith(fields); err != nil {
			t.Errorf("%s: %v", part, err)
		}
	}
}
