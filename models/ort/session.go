// Package ort runs ONNX graphs on ONNX Runtime, which it finds or fetches. No other package
// imports the binding.
package ort

import (
	"errors"
	"fmt"
	"sync"

	onnxruntime "github.com/yalue/onnxruntime_go"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/models/format"
)

// Session is one loaded graph. Run is safe for concurrent use.
type Session struct {
	// closing keeps a late call from reaching freed memory, which would end the process.
	closing sync.RWMutex
	session *onnxruntime.DynamicAdvancedSession
}

// Open loads a graph. Start must have succeeded. The caller owns the session and must Close it.
func Open(model []byte) (_ *Session, err error) {
	options, err := onnxruntime.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, options.Destroy()) }()
	// Calls are small and many, so each runs on its caller's thread and there is no pool. Memory
	// patterns are planned for each input shape, and every call may have another.
	err = errors.Join(options.SetIntraOpNumThreads(1), options.SetInterOpNumThreads(1), options.SetMemPattern(false))
	if err != nil {
		return nil, err
	}
	inputs, outputs := []string{format.Input}, []string{format.Output}
	session, err := onnxruntime.NewDynamicAdvancedSessionWithONNXData(model, inputs, outputs, options)
	if err != nil {
		return nil, fmt.Errorf("ONNX Runtime refused it: %w", err)
	}
	return &Session{session: session}, nil
}

// Run implements decide.Network.
func (s *Session) Run(m *feature.Matrix, scores []float32) error {
	s.closing.RLock()
	defer s.closing.RUnlock()
	if s.session == nil {
		return errors.New("the model has been freed")
	}
	input, err := onnxruntime.NewTensor(onnxruntime.Shape{int64(m.Rows), int64(m.Width)}, m.Data)
	if err != nil {
		return err
	}
	output, err := onnxruntime.NewTensor(onnxruntime.Shape{int64(m.Rows)}, scores)
	if err != nil {
		return errors.Join(err, input.Destroy())
	}
	err = s.session.Run([]onnxruntime.Value{input}, []onnxruntime.Value{output})
	return errors.Join(err, input.Destroy(), output.Destroy())
}

// Close frees the graph. It may be called once.
func (s *Session) Close() error {
	s.closing.Lock()
	defer s.closing.Unlock()
	session := s.session
	s.session = nil
	return session.Destroy()
}
