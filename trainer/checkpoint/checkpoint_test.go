package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/berth/berth/trainer/nn"
)

func sound() *Checkpoint {
	net := nn.Net{{In: 2, Out: 1, Params: []float32{1, 2, 3}}}
	point := Point{Learner: "es", Steps: 40, Seconds: 1.5, Validation: 1.0 / 3, Stats: Stats{1, 2, 3, 4, 5}}
	return &Checkpoint{
		Format: Format, Steps: 40, Current: net, Best: net, Probe: []float32{4, 5}, Curve: []Point{point},
	}
}

func TestASavedRunLoadsUnchangedAndHasACurve(t *testing.T) {
	dir := t.TempDir()
	if err := sound().Save(dir); err != nil {
		t.Fatal(err)
	}
	if got, err := Load(dir); err != nil || !reflect.DeepEqual(got, sound()) {
		t.Errorf("loaded %+v, %v", got, err)
	}
	const want = "learner,steps,seconds,validation_cost,training_cost,loss,value_loss,entropy,explained_variance\n" +
		"es,40,1.5,0.333333,1,2,3,4,5\n"
	if got, err := os.ReadFile(filepath.Join(dir, "curve.csv")); err != nil || string(got) != want {
		t.Errorf("the curve is %q, %v", got, err)
	}
}

func TestAnEmptyFolderIsToldFromADamagedOne(t *testing.T) {
	if _, err := Load(t.TempDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestLoadRefusesWhatCannotBeResumed(t *testing.T) {
	for want, damage := range map[string]func(*Checkpoint){
		"upgrade Berth":      func(c *Checkpoint) { c.Format++ },
		"has no layers":      func(c *Checkpoint) { c.Best = nil },
		"is malformed":       func(c *Checkpoint) { c.Current[0].In = 3 },
		"probe does not fit": func(c *Checkpoint) { c.Probe = []float32{1, 2, 3} }, // rows are 2 wide
	} {
		dir := t.TempDir()
		c := sound()
		damage(c)
		if err := c.Save(dir); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
