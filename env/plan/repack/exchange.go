package repack

import "slices"

// exchange closes some hosts and opens others.
type exchange struct {
	close, open []int
	// gain is the cost that it saves, with a trifle for each move that it spares.
	gain float64
	// spare is the free room of all the open hosts afterwards, and evicted the tasks whose homes are then closed.
	spare   []float64
	evicted int
}

// chooser draws exchanges from the hosts that are most worth closing, and those most worth opening.
type chooser struct {
	*packing
	totals
	// moveCost is so small that it only tells apart exchanges that save the same.
	moveCost float64

	// survey sets these. nothing is the exchange of no hosts.
	closable, openable []int
	nothing            exchange
	// tight is true if the spare room in some resource is under tightShare of the demand for it.
	tight bool
	// mostEvicted is MaxAway, less some moves that are kept for the repair once exchanges fail.
	mostEvicted int

	// These count failed repairs: for each host, for each whole exchange, and since the last saving.
	hostFailures     []int
	exchangeFailures map[uint64]int
	failuresInARow   int
}

const (
	// shortlist is how many hosts to close, and to open, an exchange is drawn from.
	shortlist = 48
	// draws is how many exchanges are drawn for one to be chosen.
	draws = 300
	// mostChanged bounds the hosts that one exchange opens, and those that it closes.
	mostChanged = 12
	tightShare  = 0.02
)

func newChooser(p *packing) *chooser {
	c := &chooser{
		packing:          p,
		totals:           p.totals(),
		hostFailures:     make([]int, len(p.Hosts)),
		exchangeFailures: map[uint64]int{},
	}
	for _, host := range p.Hosts {
		c.moveCost += 1e-7 * host.Cost / float64(len(p.Hosts))
	}
	return c
}

// survey sums up the packing as it is, and makes the two shortlists.
func (c *chooser) survey() {
	c.nothing = exchange{spare: make([]float64, len(c.demand))}
	addTo(c.nothing.spare, c.demand, -1)
	c.closable, c.openable = c.closable[:0], c.openable[:0]
	for h, host := range c.Hosts {
		if c.open.has(h) {
			addTo(c.nothing.spare, c.supply[h], 1)
		} else {
			c.nothing.evicted += len(c.natives[h])
		}
		if c.open.has(h) && !host.Fixed {
			c.closable = append(c.closable, h)
		} else if !c.open.has(h) && !host.Sealed {
			c.openable = append(c.openable, h)
		}
	}
	c.tight = false
	for r, spare := range c.nothing.spare {
		c.tight = c.tight || spare > 0 && spare < tightShare*c.demand[r]
	}
	slices.Reverse(c.openable)
	c.closable = c.shorten(c.closable)
	c.openable = c.shorten(c.openable)
	c.work += len(c.Hosts)
}

// shorten keeps the first hosts of a list, but passes over one the more often the more it has failed. A few places
// go to hosts from anywhere in the list, which may be of other sizes.
func (c *chooser) shorten(hosts []int) []int {
	const wildcards = shortlist / 4
	if len(hosts) <= shortlist {
		return hosts
	}
	var kept []int
	next := 0
	for ; next < len(hosts) && len(kept) < shortlist-wildcards; next++ {
		if h := hosts[next]; c.random.IntN(1+c.hostFailures[h]) == 0 {
			kept = append(kept, h)
		}
	}
	for i := 0; i < wildcards && next < len(hosts); i++ {
		kept = append(kept, hosts[next+c.random.IntN(len(hosts)-next)])
	}
	return kept
}

// choose returns the most promising of some exchanges that save, or nil if it draws none.
func (c *chooser) choose() (best *exchange) {
	c.survey()
	if len(c.closable) == 0 {
		return nil
	}
	c.mostEvicted = c.MaxAway - c.random.IntN(1+min(2*c.failuresInARow, c.MaxAway/4))
	highest := 0.0
	for range draws {
		if e := c.draw(); e != nil {
			if promise := c.promise(e); promise > highest && c.opensUsefully(e) {
				best, highest = e, promise
			}
		}
	}
	return best
}

// opensUsefully reports whether each host that an exchange opens may take some task of those that it closes.
// The cheapest hosts are often those that the rules allow least, such as those with another processor.
func (c *chooser) opensUsefully(e *exchange) bool {
	for _, opened := range e.open {
		welcome := func(t int) bool { return c.allows(t, opened) }
		if !slices.ContainsFunc(e.close, func(closed int) bool { return slices.ContainsFunc(c.on[closed], welcome) }) {
			return false
		}
	}
	return true
}

// promise weighs what an exchange saves against its chance. That is the better, the more spare room it leaves and
// the less its hosts have failed.
func (c *chooser) promise(e *exchange) float64 {
	const leastChance = 0.05
	left := 1.0
	for r, spare := range c.nothing.spare {
		if spare > 0 {
			left = min(left, e.spare[r]/spare)
		}
	}
	doubt := 1 + 4*float64(c.exchangeFailures[e.key()])
	for _, h := range slices.Concat(e.close, e.open) {
		doubt += float64(c.hostFailures[h]) / 4
	}
	// Where little of the fleet's room is spare, it is in small pieces, and a repair of many tasks would take too long.
	if c.tight {
		doubt *= float64(len(e.close))
	}
	chance := (left + leastChance) / doubt
	return e.gain * chance * chance
}

// key is the same for exchanges of the same hosts, in any order.
func (e *exchange) key() (sum uint64) {
	for _, h := range slices.Concat(e.close, e.open) {
		mixed := uint64(h+1) * 0x9e3779b97f4a7c15
		sum += (mixed ^ mixed>>29) * 0xbf58476d1ce4e5b9
	}
	return sum
}

func (c *chooser) noteFailure(e *exchange) {
	c.failuresInARow++
	c.exchangeFailures[e.key()]++
	for _, h := range slices.Concat(e.close, e.open) {
		c.hostFailures[h]++
	}
}

// draw returns a random exchange that leaves enough room in all and saves something, or nil. It starts by closing
// or opening a host, opens hosts until there is room, and then closes those that there is room to.
func (c *chooser) draw() *exchange {
	const workOfADraw = 100
	c.work += workOfADraw
	e := &exchange{spare: slices.Clone(c.nothing.spare), evicted: c.nothing.evicted}
	for range 1 + c.random.IntN(2) {
		if c.random.IntN(3) > 0 || !c.addOpening(e) {
			c.addClosing(e, c.pick(c.closable))
		}
	}
	for tries := 0; !c.possible(e); tries++ {
		if tries == mostChanged || !c.addOpening(e) {
			return nil
		}
	}
	for range mostChanged {
		if e.gain > 0 && c.random.IntN(3) == 0 {
			break
		}
		if h := c.pick(c.closable); c.roomToClose(e, h) {
			c.addClosing(e, h)
		}
	}
	if e.gain < c.moveCost/2 {
		return nil
	}
	return e
}

// pick draws from a list, and its first hosts most often.
func (c *chooser) pick(hosts []int) int {
	u := c.random.Float64()
	return hosts[int(u*u*float64(len(hosts)))]
}

func (c *chooser) possible(e *exchange) bool {
	return e.evicted <= c.mostEvicted && !slices.ContainsFunc(e.spare, func(spare float64) bool { return spare < 0 })
}

func (c *chooser) roomToClose(e *exchange, h int) bool {
	for r, room := range c.supply[h] {
		if room > e.spare[r] {
			return false
		}
	}
	return e.evicted+len(c.natives[h]) <= c.mostEvicted
}

func (c *chooser) addClosing(e *exchange, h int) {
	if !slices.Contains(e.close, h) {
		e.close = append(e.close, h)
		c.count(e, h, 1)
	}
}

// addOpening returns false if there is no host to open.
func (c *chooser) addOpening(e *exchange) bool {
	if len(c.openable) == 0 {
		return false
	}
	if h := c.pick(c.openable); !slices.Contains(e.open, h) {
		e.open = append(e.open, h)
		c.count(e, h, -1)
	}
	return true
}

// count adds the closing of a host to an exchange's sums. With the sign -1 it adds its opening.
func (c *chooser) count(e *exchange, h, sign int) {
	natives := len(c.natives[h])
	e.gain += float64(sign) * (c.Hosts[h].Cost - c.moveCost*float64(natives))
	e.evicted += sign * natives
	addTo(e.spare, c.supply[h], float64(-sign))
}
