package objects

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestAnItemHasItsOwnKindOrElseTheLists(t *testing.T) {
	const list = `{"items":[{"spec":{"kind":"Other"},"kind":"Pod"},{"a":1}],"kind":"NodeList"}`
	var got []string
	err := eachItem([]byte(list), func(kind string, item []byte) error {
		got = append(got, kind+" "+string(item))
		return nil
	})
	want := []string{`Pod {"spec":{"kind":"Other"},"kind":"Pod"}`, `Node {"a":1}`}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnErrorNamesTheItem(t *testing.T) {
	refusal := errors.New("no pods")
	refusePods := func(kind string, _ []byte) error {
		if kind == "Pod" {
			return refusal
		}
		return nil
	}
	err := eachItem([]byte(`{"items":[{},{"kind":"Pod"}]}`), refusePods)
	if !errors.Is(err, refusal) || !strings.Contains(err.Error(), "items[1]") {
		t.Errorf("a refusal gave %v", err)
	}
	err = eachItem([]byte(`{"items":[{},{},{"kind":`), refusePods)
	if err == nil || !strings.Contains(err.Error(), "items[2]") {
		t.Errorf("broken JSON gave %v", err)
	}
}
