package modeltest

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/models"
	"github.com/berth/berth/models/onnx"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/models/store"
)

// scores loads a model, and returns its scores for two fixed rows.
func scores(t *testing.T, file []byte) []float32 {
	t.Helper()
	m, err := models.Load(t.Context(), ort.Library{}, "variant", file)
	if err != nil {
		t.Fatal(err)
	}
	width := len(m.Schema.Columns)
	data := slices.Concat(slices.Repeat([]float32{0.25}, width), slices.Repeat([]float32{0.5}, width))
	got := make([]float32, 2)
	err = m.Network.Run(&feature.Matrix{Rows: 2, Width: width, Data: data}, got)
	if err := errors.Join(err, m.Close()); err != nil {
		t.Fatal(err)
	}
	return got
}

func TestSoundVariantsScoreAsPromised(t *testing.T) {
	shipped, _ := models.Shipped("pack")
	plain := scores(t, shipped)
	if got := scores(t, Numbered(1)); !slices.Equal(got, plain) {
		t.Errorf("a numbered model gave %v, want %v", got, plain)
	}
	if got := scores(t, Wasteful(4)); !slices.Equal(got, plain) {
		t.Errorf("a wasteful model gave %v, want %v", got, plain)
	}
	if got := scores(t, Contrary()); !slices.Equal(got, []float32{-plain[0], -plain[1]}) {
		t.Errorf("the contrary model gave %v, want the opposite of %v", got, plain)
	}
	if store.Version(Numbered(1)) == store.Version(Numbered(2)) {
		t.Error("two numbers gave one version")
	}
}

func TestNoChangeKeepsEveryByte(t *testing.T) {
	shipped, _ := models.Shipped("pack")
	if !bytes.Equal(Changed(func(*onnx.ModelProto) {}), shipped) {
		t.Error("reading and writing the shipped model changed it")
	}
}

func TestEachBrokenModelIsRefusedInItsWords(t *testing.T) {
	for want, file := range Broken() {
		_, err := models.Load(t.Context(), ort.Library{}, "broken", file)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
