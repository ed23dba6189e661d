package objects

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/go-faster/jx"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"
)

// filler sets every field of an object, with few enough words that names match each other.
func filler(seed int64) *randfill.Filler {
	words := []string{
		"cpu", "memory", "true", "false", "Always", "Ready", "True", "Exists", "In", "Job", "Failed", "hosts", "All",
		"PodResizePending", "Infeasible", "Block", "Available", "WaitForFirstConsumer", "ScheduleAnyway",
		safeToEvict, scaleDownDisabled, doNotDisrupt, FloorAnnotation, selectedNodeAnnotation,
		safeToLose, daemonSetPod, doNotEvict, doNotConsolidate, "Memory", "Pending", "DisruptionTarget", "FailJob",
	}
	word := func(c randfill.Continue) string { return words[c.Intn(len(words))] }
	return randfill.NewWithSeed(seed).NilChance(0.2).NumElements(1, 3).Funcs(
		func(s *string, c randfill.Continue) { *s = word(c) },
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(9), resource.DecimalSI)
		},
		func(f *metav1.FieldsV1, _ randfill.Continue) { *f = metav1.FieldsV1{} },
		func(r *runtime.RawExtension, _ randfill.Continue) { r.Raw = []byte("{}") },
		func(i *intstr.IntOrString, _ randfill.Continue) { *i = intstr.FromInt32(1) },
	)
}

// fields.go must list every field that a summary is made from.
func TestDecodingLosesNothingOfASummary(t *testing.T) {
	for _, kind := range Kinds {
		for seed := range int64(60) {
			random := kind.Example.DeepCopyObject()
			filler(seed).Fill(random)
			text, err := json.Marshal(random)
			whole := kind.Example.DeepCopyObject()
			if err := errors.Join(err, json.Unmarshal(text, whole)); err != nil {
				t.Fatal(err)
			}
			decoded, err := kind.Decode(jx.DecodeBytes(text))
			if err != nil {
				t.Fatal(err)
			}
			got, want := new(Converter).Summarise(decoded), new(Converter).Summarise(whole)
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("%s, seed %d:\ngot  %+v\nwant %+v", kind.Name, seed, got, want)
			}
		}
	}
}

func TestWhatWouldTakeHoursOrGigabytesIsRefused(t *testing.T) {
	requests := func(cpu string) string {
		return `{"spec":{"containers":[{"resources":{"requests":{"cpu":` + cpu + `}}}]}}`
	}
	for text, want := range map[string]error{
		requests(`"1e999999999"`):                    errAbsurd,
		requests(`1E-999999999`):                     errAbsurd,
		requests(strings.Repeat("9", 100)):           errAbsurd,
		requests(`"1e3"`):                            nil,
		`{"metadata":{"labels":{"sha":"1e999999"}}}`: nil,

		`{"spec":{"volumes":[{"emptyDir":{"sizeLimit":"1e999999999"}}]}}`:   nil,
		`{"spec":{"containers":[` + strings.Repeat("{},", 60_000) + `{}]}}`: errTooLarge,
	} {
		if _, err := Pods.Decode(jx.DecodeStr(text)); !errors.Is(err, want) {
			t.Errorf("%.80s: got %v, want %v", text, err, want)
		}
	}
}
