package repack

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// counting is a World that allows every move, and in which each host in use costs 1.
type counting struct {
	hostOf, kept []int
	refuses      bool
}

func (*counting) Allows(int, int) (bool, int) { return true, 1 }
func (w *counting) Move(task, host int)       { w.hostOf[task] = host }
func (w *counting) Cost() float64             { return float64(inUse(w.hostOf)) }

func (w *counting) Keep() bool {
	if !w.refuses {
		w.kept = slices.Clone(w.hostOf)
	}
	return !w.refuses
}

func inUse(hostOf []int) int { return len(slices.Compact(slices.Sorted(slices.Values(hostOf)))) }

// cutUp cuts some hosts of 100 by 100 into four tasks each, with 3 left over, and gives each task a host of its own.
func cutUp(hosts int, w *counting) *Problem {
	random, p := rand.New(rand.NewPCG(3, 4)), &Problem{MaxAway: math.MaxInt32, World: w}
	for range hosts {
		left := []float64{97, 97}
		for piece := range 4 {
			size := left
			if piece < 3 {
				size = []float64{float64(15 + random.IntN(15)), float64(15 + random.IntN(15))}
				addTo(left, size, -1)
			}
			w.hostOf = append(w.hostOf, len(p.Hosts))
			p.Tasks = append(p.Tasks, Task{Size: size, Host: len(p.Hosts), Home: len(p.Hosts)})
			p.Hosts = append(p.Hosts, Host{Room: []float64{100, 100}, Cost: 1})
		}
	}
	return p
}

func TestHostsThatWereCutUpArePutTogetherAgain(t *testing.T) {
	const hosts = 12
	w := new(counting)
	p := cutUp(hosts, w)
	if least, _ := p.Relax(); least != hosts {
		t.Errorf("the bound is %v", least) // 12 × 0.97, rounded up
	}
	if err := Search(t.Context(), p); err != nil || inUse(w.kept) != hosts {
		t.Fatalf("it uses %d hosts: %v", inUse(w.kept), err)
	}
	loads := map[int][2]float64{}
	for task, h := range w.kept {
		size := p.Tasks[task].Size
		loads[h] = [2]float64{loads[h][0] + size[0], loads[h][1] + size[1]}
		if max(loads[h][0], loads[h][1]) > 100 {
			t.Errorf("host %d has %v", h, loads[h])
		}
	}
}

func TestAPackingThatIsRefusedIsTakenBack(t *testing.T) {
	w := &counting{refuses: true}
	p := cutUp(2, w)
	before := slices.Clone(w.hostOf)
	if err := Search(t.Context(), p); err != nil || !slices.Equal(w.hostOf, before) {
		t.Errorf("the tasks are on %v: %v", w.hostOf, err)
	}
}

func TestTheRelaxationByHand(t *testing.T) {
	for _, test := range []struct {
		name  string
		sizes [2][]float64
		least float64
	}{
		// The tasks need 15 of each. At the optimum 8a + 2b = 15 = 2a + 8b, so a = b = 1.5 hosts of the first two
		// kinds, which cost 1.5 × 1 + 1.5 × 2. The third kind is too dear to be of use.
		{"tasks that suit the cheap hosts", [2][]float64{{4, 1}, {1, 4}}, 4.5},
		// Now they need 12 of each, but a cheap host can use only 2 of each. The first and the third kind then cost 1
		// for each of the six tasks.
		{"tasks that would strand their room", [2][]float64{{2, 2}, {2, 2}}, 6},
	} {
		p := &Problem{MaxAway: 99}
		for _, kind := range []Host{
			{Room: []float64{8, 2}, Cost: 1}, {Room: []float64{2, 8}, Cost: 2}, {Room: []float64{8, 8}, Cost: 4},
		} {
			p.Hosts = append(p.Hosts, kind, kind)
		}
		for h, size := range []int{0, 0, 1, 1, 0, 1} {
			p.Tasks = append(p.Tasks, Task{Size: test.sizes[size], Host: h, Home: h})
		}
		if least, _ := p.Relax(); math.Abs(least-test.least) > 1e-3 {
			t.Errorf("%s: the least cost is %v, want %v", test.name, least, test.least)
		}
	}
}
