package models

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/models/onnx"
	"github.com/berth/berth/models/ort"
)

// Limits on a model.
const (
	MaxBytes = 32 << 20
	// maxTrial is the most that scoring trialRows rows may take: about 500 times the shipped models' time.
	trialRows, maxTrial = 1000, 20 * time.Millisecond
)

// selfContained refuses, at any depth, a tensor in another file and a loop that could run for ever.
func selfContained(message protoreflect.Message) (err error) {
	switch m := message.Interface().(type) {
	case *onnx.TensorProto:
		if m.GetDataLocation() == onnx.TensorProto_EXTERNAL || len(m.GetExternalData()) > 0 {
			return fmt.Errorf("its tensor %q refers to an outside file", m.GetName())
		}
	case *onnx.NodeProto:
		if m.GetOpType() == "Loop" {
			return errors.New("it has a Loop, which could be too slow on some input and cannot be stopped")
		}
	}
	// Nested parts that these ONNX types do not know, such as functions, could hide either.
	for unknown := message.GetUnknown(); len(unknown) > 0; {
		number, _, n := protowire.ConsumeField(unknown)
		if _, isModel := message.Interface().(*onnx.ModelProto); n < 0 || isModel {
			return fmt.Errorf("it has a part, field %d, that Berth cannot check; inline its functions", number)
		}
		unknown = unknown[n:]
	}
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := 0; i < value.List().Len() && err == nil; i++ {
				err = selfContained(value.List().Get(i).Message())
			}
		default:
			err = selfContained(value.Message())
		}
		return err == nil
	})
	return err
}

// Trial loads a model and runs it on inputs of several sizes. A fault in ONNX Runtime ends the
// process, so a server calls this in a process of its own.
func Trial(ctx context.Context, library ort.Library, name string, file []byte) (err error) {
	m, err := Load(ctx, library, name, file)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	sizes, rng := []int{1, 2, trialRows, trialRows, trialRows}, rand.New(rand.NewPCG(1, 1))
	if m.Schema.Flat() {
		sizes = slices.Repeat([]int{m.Schema.Rows}, len(sizes))
	}
	var times []time.Duration
	for _, rows := range sizes {
		input, scores := feature.Matrix{Rows: rows, Width: len(m.Schema.Columns)}, make([]float32, rows)
		for range rows * input.Width {
			input.Data = append(input.Data, rng.Float32()*float32(rng.IntN(2)))
		}
		began := time.Now()
		if err := m.Network.Run(&input, scores); err != nil {
			return fmt.Errorf("model %q failed a trial run on %d rows: %w", name, rows, err)
		}
		if times = append(times, time.Since(began)); slices.ContainsFunc(scores, func(s float32) bool { return s*0 != 0 }) {
			return fmt.Errorf("model %q gave a score that is not finite in a trial run", name)
		}
	}
	if fastest := slices.Min(times[2:]); fastest > maxTrial {
		return fmt.Errorf("model %q is too slow: %d rows took %s, and the limit is %s", name, sizes[2], fastest.Round(time.Millisecond), maxTrial)
	}
	return nil
}
