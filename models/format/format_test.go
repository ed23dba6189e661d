package format

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/models/onnx"
)

var sample = Metadata{
	Scenario: "pack", Schema: "rows", SchemaVersion: 2, Hosts: 3, Seed: 4,
	Config: map[string]string{"algo": "es"},
	Range:  [][2]float32{{0, 1.5}},
	Check:  Check{Features: [][]float32{{1}}, Scores: []float32{0.5}},
}

func written(t *testing.T) *onnx.ModelProto {
	t.Helper()
	model := new(onnx.ModelProto)
	if err := sample.Write(model); err != nil {
		t.Fatal(err)
	}
	return model
}

func TestMetadataIsWrittenAsTextOrJSONAndReadBack(t *testing.T) {
	model := written(t)
	var got []string
	for _, entry := range model.GetMetadataProps() {
		got = append(got, entry.GetKey()+"="+entry.GetValue())
	}
	want := []string{
		"berth.format=1", "berth.scenario=pack", "berth.schema=rows", "berth.schema_version=2",
		`berth.check={"features":[[1]],"scores":[0.5]}`, "berth.hosts=3", `berth.config={"algo":"es"}`,
		"berth.range=[[0,1.5]]", "berth.seed=4",
	}
	if !slices.Equal(got, want) {
		t.Errorf("wrote %q, want %q", got, want)
	}
	if read, err := Read(model); err != nil || !reflect.DeepEqual(*read, sample) {
		t.Errorf("read %+v, %v", read, err)
	}
}

func TestReadNeedsOnlyTheRequiredKeys(t *testing.T) {
	const required = 5 // the format, scenario, schema, schema version and check come first
	for i, entry := range written(t).GetMetadataProps() {
		model := written(t)
		model.MetadataProps = slices.Delete(model.MetadataProps, i, i+1)
		_, err := Read(model)
		if i < required && (err == nil || !strings.Contains(err.Error(), entry.GetKey())) {
			t.Errorf("without %s: got %v, want an error that names it", entry.GetKey(), err)
		}
		if i >= required && err != nil {
			t.Errorf("without %s: %v", entry.GetKey(), err)
		}
	}
}

func TestMatchesAllowsOnlyRounding(t *testing.T) {
	check := Check{Scores: []float32{0, 1000}} // these may be off by 0.0001 and by 0.1
	for _, test := range []struct {
		scores []float32
		want   bool
	}{
		{[]float32{0.00009, 1000.09}, true},
		{[]float32{0.00011, 1000}, false},
		{[]float32{0, 1000.11}, false},
		{[]float32{float32(math.NaN()), 1000}, false},
		{[]float32{0}, false},
	} {
		if got := check.Matches(test.scores); got != test.want {
			t.Errorf("%v: got %v", test.scores, got)
		}
	}
	if new(Check).Matches(nil) {
		t.Error("an empty check matched")
	}
}
