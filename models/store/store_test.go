package store

import (
	"errors"
	"io/fs"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// abcVersion is the start of the SHA-256 hash of "abc", the standard's own example.
const abcVersion = "ba7816bf8f01"

func TestAFileIsFoundByItsContentUntilThatChanges(t *testing.T) {
	dir := Dir(t.TempDir())
	if err := dir.Put([]byte("abc")); err != nil {
		t.Fatal(err)
	}
	if file, err := dir.File(abcVersion); err != nil || string(file) != "abc" {
		t.Fatalf("got %q, %v", file, err)
	}
	if _, err := dir.File("../versions/" + abcVersion); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a path in place of a version gave %v", err)
	}
	path := dir.path("versions", abcVersion+".onnx")
	if err := errors.Join(os.Remove(path), os.WriteFile(path, []byte("abd"), 0o644)); err != nil {
		t.Fatal(err)
	}
	if _, err := dir.File(abcVersion); err == nil || !strings.Contains(err.Error(), "has been changed") {
		t.Errorf("a changed file gave %v", err)
	}
}

func TestUpdatesTakeTurnsAndAFailedOneChangesNothing(t *testing.T) {
	dir := Dir(t.TempDir())
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			err := dir.Update(func(index *Index) error {
				index.Models[strconv.Itoa(i)] = &Line{Scenario: "pack"}
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	refusal := errors.New("refused")
	err := dir.Update(func(index *Index) error {
		clear(index.Models)
		return refusal
	})
	if !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	if index, err := dir.Index(); err != nil || len(index.Models) != 8 {
		t.Errorf("got %+v, %v; want 8 names", index, err)
	}
}

func TestANewerIndexAsksForAnUpgrade(t *testing.T) {
	dir := Dir(t.TempDir())
	if err := os.WriteFile(dir.path("index.json"), []byte(`{"format":2,"models":[]}`), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := dir.Index(); err == nil || !strings.Contains(err.Error(), "upgrade Berth") {
		t.Errorf("got %v", err)
	}
}

func TestActivateRemembersWhatCameBefore(t *testing.T) {
	line := Line{Shadow: "b"}
	for _, version := range []string{"a", "a", "b"} {
		line.Activate(version)
	}
	if want := (Line{Active: "b", Earlier: []string{"", "a"}}); !reflect.DeepEqual(line, want) {
		t.Errorf("got %+v, want %+v", line, want)
	}
	for i := range 150 {
		line.Activate(strconv.Itoa(i))
	}
	if len(line.Earlier) != 100 || line.Earlier[0] != "49" { // 149 is active, and 49 to 148 are kept
		t.Errorf("it remembers %v", line.Earlier)
	}
}
