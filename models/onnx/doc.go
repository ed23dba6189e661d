// Package onnx holds the parts of the ONNX file format that Berth writes, reads or checks.
//
// To change them, edit onnx.proto and run go generate with protoc on the PATH.
package onnx

//go:generate go build -o protoc-gen-go google.golang.org/protobuf/cmd/protoc-gen-go
//go:generate protoc --plugin=./protoc-gen-go --go_out=. --go_opt=paths=source_relative onnx.proto
//go:generate rm protoc-gen-go
