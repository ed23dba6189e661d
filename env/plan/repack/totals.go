package repack

import (
	"cmp"
	"math"
	"slices"
)

// totals is what any set of open hosts must have in all: for each need, their supplies must add up to the demand.
// The needs are the resources, and then a few that tell which room cannot really be used.
type totals struct {
	demand []float64
	// supply is [host][need].
	supply [][]float64
}

// blend is the lesser of two resources, at a rate of exchange. The tasks on a host never have more of it together than
// the host has. Counting it shows that the cores of one host cannot be used with the memory of another.
type blend struct {
	first, second int
	rate          float64
}

func (b blend) of(amounts []float64) float64 { return min(amounts[b.first], b.rate*amounts[b.second]) }

func (p *Problem) totals() totals {
	t := totals{demand: p.demand(), supply: make([][]float64, len(p.Hosts))}
	for h, host := range p.Hosts {
		t.supply[h] = slices.Clip(host.Room)
	}
	for _, b := range p.blends() {
		t.add(p, b.of)
	}
	if slices.ContainsFunc(p.Hosts, func(host Host) bool { return host.Reserved }) {
		for _, r := range p.tightestTwo() {
			t.add(p, func(amounts []float64) float64 { return amounts[r] })
		}
	}
	return t
}

// add adds the need of the tasks that have no privilege for some measure, which reserved hosts do not supply.
func (t *totals) add(p *Problem, measure func([]float64) float64) {
	var demand float64
	for _, task := range p.Tasks {
		if !task.Privileged {
			demand += math.Floor(measure(task.Size))
		}
	}
	t.demand = append(t.demand, demand)
	for h, host := range p.Hosts {
		t.supply[h] = append(t.supply[h], math.Ceil(measure(host.Room))*float64(count(!host.Reserved)))
	}
}

// blends returns blends of the two tightest common resources, at rates between those in which the hosts have them.
// Where all hosts have about one shape, a blend would add nothing.
func (p *Problem) blends() (blends []blend) {
	const wanted, leastSpread = 3, 1.3
	pair := p.tightestTwo()
	if len(pair) < 2 {
		return nil
	}
	first, second := pair[0], pair[1]
	var rates []float64
	for _, host := range p.Hosts {
		if !host.Reserved && host.Room[first] > 0 && host.Room[second] > 0 {
			rates = append(rates, host.Room[first]/host.Room[second])
		}
	}
	if len(rates) == 0 {
		return nil
	}
	slices.Sort(rates)
	outliers := len(rates) / 20
	low, high := rates[outliers], rates[len(rates)-1-outliers]
	for i := 1; i <= wanted && high > leastSpread*low; i++ {
		blends = append(blends, blend{first, second, low * math.Pow(high/low, float64(i)/(wanted+1))})
	}
	return blends
}

// commonResources returns the resources that most tasks take.
func (p *Problem) commonResources() (common []int) {
	for r := range p.resources() - p.bulky {
		takers := 0
		for _, task := range p.Tasks {
			takers += count(task.Size[r] > 0)
		}
		if 2*takers > len(p.Tasks) {
			common = append(common, r)
		}
	}
	return common
}

// tightestTwo returns up to two of the common resources.
func (p *Problem) tightestTwo() []int {
	common, tightness := p.commonResources(), p.tightness()
	slices.SortStableFunc(common, func(a, b int) int { return cmp.Compare(tightness[b], tightness[a]) })
	return common[:min(len(common), 2)]
}

// tightness is the tasks' share of all the room, in each resource.
func (p *Problem) tightness() []float64 {
	shares, room := p.demand(), make([]float64, p.resources())
	for _, host := range p.Hosts {
		addTo(room, host.Room, 1)
	}
	for r := range shares {
		shares[r] /= max(room[r], 1)
	}
	return shares
}
