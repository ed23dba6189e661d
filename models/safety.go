package models

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/berth/berth/models/onnx"
)

// MaxBytes is the size of the largest model file.
const MaxBytes = 32 << 20

// selfContained refuses, at any depth, a tensor in another file and a loop that could run for ever.
func selfContained(message protoreflect.Message) error {
	if err := checkPart(message.Interface()); err != nil {
		return err
	}
	if err := checkUnknownFields(message); err != nil {
		return err
	}
	var err error
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		err = checkNested(field, value)
		return err == nil
	})
	return err
}

// checkPart looks at one tensor or node, and not at what it holds.
func checkPart(part proto.Message) error {
	switch part := part.(type) {
	case *onnx.TensorProto:
		if part.GetDataLocation() == onnx.TensorProto_EXTERNAL || len(part.GetExternalData()) > 0 {
			return fmt.Errorf("its tensor %q refers to an outside file", part.GetName())
		}
	case *onnx.NodeProto:
		if part.GetOpType() == "Loop" {
			return errors.New("it has a Loop, which could be too slow on some input and cannot be stopped")
		}
	}
	return nil
}

// checkUnknownFields refuses a field of the model itself that onnx.proto does not declare, since it could
// hide a node or a tensor. Deeper down, onnx.proto declares all that can, and other fields may pass.
func checkUnknownFields(message protoreflect.Message) error {
	_, isModel := message.Interface().(*onnx.ModelProto)
	unknown := message.GetUnknown()
	for len(unknown) > 0 {
		number, _, length := protowire.ConsumeField(unknown)
		if isModel || length < 0 {
			return fmt.Errorf("it has a part, field %d, that Berth cannot check; inline its functions", number)
		}
		unknown = unknown[length:]
	}
	return nil
}

// checkNested applies selfContained to each message in a field.
func checkNested(field protoreflect.FieldDescriptor, value protoreflect.Value) error {
	if field.Message() == nil {
		return nil
	}
	if !field.IsList() {
		return selfContained(value.Message())
	}
	list := value.List()
	for i := range list.Len() {
		if err := selfContained(list.Get(i).Message()); err != nil {
			return err
		}
	}
	return nil
}
