// Package repack searches for a cheaper set of hosts that can hold some tasks. It knows only numbers, and asks its
// caller about everything else.
//
// The search repeats one step. It picks an exchange, which closes some hosts and may open cheaper ones, such that the
// open hosts have enough room in all. It puts the tasks of the closed hosts where they overload least, and then moves
// and swaps tasks until no host is overloaded. If that fails, the step is taken back.
//
// It is deterministic, and is bounded by work and not by the clock.
package repack

// Problem is a packing to improve. Hosts and tasks are named by their indexes here.
type Problem struct {
	// Hosts has first those that are best closed, and last those that are best kept open.
	Hosts []Host
	Tasks []Task
	// MaxAway is the most tasks that may end away from their homes.
	MaxAway int
	World   World

	// bulky counts the resources, at the end, that CountBulky has added.
	bulky int
}

// Host is somewhere to put tasks.
type Host struct {
	// Room is what the problem's tasks may take of each resource. At the start they take no more.
	Room []float64
	// Cost is roughly what it costs while it is on.
	Cost float64
	// Fixed is true if it stays on whatever the search does.
	Fixed bool
	// Sealed is true if it takes no further task.
	Sealed bool
	// Reserved is true if only privileged tasks may be on it. World.Allows must see to that.
	Reserved bool
}

// Task is something that may be moved.
type Task struct {
	Size []float64
	// Host is where it is at the start, and Home where it needs no move to be.
	Host, Home int
	// Privileged is true if it may be on some reserved host.
	Privileged bool
}

// World is what the search does not know. It follows each move that the search makes.
type World interface {
	// Allows reports whether a task may go to a host, leaving room aside. work is what the answer took, in the
	// units of one look at one task on one host.
	Allows(task, host int) (ok bool, work int)
	Move(task, host int)
	// Cost is what the hosts really cost, as the tasks are now.
	Cost() float64
	// Keep is called when the tasks are in a better packing. It returns false if no plan can reach that.
	Keep() bool
}

// Better reports whether a packing costs less than another, or as much in fewer moves.
func Better(cost float64, moves int, otherCost float64, otherMoves int) bool {
	const rounding = 1e-9
	return cost < otherCost*(1-rounding) || cost <= otherCost*(1+rounding) && moves < otherMoves
}

func (p *Problem) resources() int {
	if len(p.Hosts) == 0 {
		return 0
	}
	return len(p.Hosts[0].Room)
}

// demand is the sum of the tasks' sizes.
func (p *Problem) demand() []float64 {
	demand := make([]float64, p.resources())
	for _, task := range p.Tasks {
		addTo(demand, task.Size, 1)
	}
	return demand
}

// scale is 1 over the mean room in each resource, among the hosts that have any.
func (p *Problem) scale() []float64 {
	scale := make([]float64, p.resources())
	for r := range scale {
		var sum, hosts float64
		for _, host := range p.Hosts {
			if host.Room[r] > 0 {
				sum += host.Room[r]
				hosts++
			}
		}
		scale[r] = max(hosts, 1) / max(sum, 1)
	}
	return scale
}
