package wire

import (
	"hash/maphash"
	"slices"

	"github.com/berth/berth/env/cluster"
)

// hostMaps is the parts of a host that can be filled in only once the whole body has been read.
type hostMaps struct {
	capacity, used, usage, held vector
	// firstTask and endTask bound its tasks among those that run.
	firstTask, endTask int
	heldCards          []int64
}

var hostFields = required("id", "capacity").optional("used", "tasks", "labels", "unschedulable", "power", "usage",
	"speed", "type", "backlog_seconds", "utilisation", "online_forecast", "cards", "price_per_hour", "taints",
	"daemons", "attach_limits", "held", "held_cards")

// host reads a host onto the end of the listings.
func (d *Decoder) host() {
	if d.exceeds(len(d.listings)+1, d.Limits.Hosts, "hosts (max-hosts)") {
		return
	}
	d.claimNowAndThen()
	h, maps := &extend(&d.listings).Host, extend(&d.hostMaps)
	maps.firstTask = len(d.running)
	d.object(hostFields, func(key string) {
		switch key {
		case "id":
			h.ID = d.name()
		case "capacity":
			maps.capacity = d.shared(&d.amounts.capacities, down)
		case "used":
			maps.used = d.resources(up)
		case "usage":
			maps.usage = d.resources(up)
		case "tasks":
			d.array(d.runningTask)
		case "labels":
			h.Labels = d.labelMap()
		case "speed", "type", "backlog_seconds", "utilisation":
			d.queueField(h, key)
		case "taints", "daemons", "attach_limits":
			d.restrictionField(h, key)
		default:
			d.otherHostField(h, maps, key)
		}
	})
	maps.endTask = len(d.running)
	if d.Prices != nil && !h.Price.Known {
		h.Price = d.Prices.Of(h.Labels)
	}
}

func (d *Decoder) otherHostField(h *cluster.Host, maps *hostMaps, key string) {
	switch key {
	case "unschedulable":
		h.Unschedulable = d.bool()
	case "power":
		h.Power = d.power()
	case "price_per_hour":
		h.Price = cluster.Some(d.number(0, maxPrice))
	case "online_forecast":
		h.Online = d.forecast()
	case "cards": // link takes out what the tasks use
		h.UnlistedCards = amountList(d, &d.cardUse, cluster.MaxCards, "cards")
		h.Cards = len(h.UnlistedCards)
	case "held":
		maps.held = d.resources(up)
	case "held_cards":
		maps.heldCards = amountList(d, &d.cardUse, cluster.MaxCards, "cards")
	}
}

func (d *Decoder) queueField(h *cluster.Host, key string) {
	if h.Queue == nil {
		h.Queue = allocate(&d.queues)
	}
	switch key {
	case "speed":
		h.Queue.Speed = cluster.Some(d.number(minWork, maxWork))
	case "type":
		h.Queue.Type = d.string()
	case "backlog_seconds":
		h.Queue.BusyUntil = cluster.Some(d.number(0, maxSeconds))
	case "utilisation":
		h.Queue.Utilisation = cluster.Some(d.number(0, 1))
	}
}

// members calls value for each key of an object whose keys are the caller's own, and which has at most so many.
func (d *Decoder) members(most int, what string, value func(key string)) {
	if !d.take('{') {
		d.mismatch("an object")
	}
	for read := 0; d.more(read == 0, '}') && !d.exceeds(read+1, most, what); read++ {
		key := d.keep(d.key())
		if d.peek() == 'n' { // a null counts as left out
			d.value()
		} else {
			value(key)
		}
		if !d.ok() {
			d.within(".%.80s", key)
		}
	}
}

// keyFilter has a bit for the hash of each key, which spares most keys a search among the others.
type keyFilter [32]uint64

var keySeed = maphash.MakeSeed()

// add adds a key, and reports whether it may have been there already.
func (f *keyFilter) add(key string) bool {
	hash := maphash.String(keySeed, key)
	word, bit := &f[hash/64%uint64(len(f))], uint64(1)<<(hash%64)
	before := *word
	*word |= bit
	return *word == before
}

func (d *Decoder) labelMap() cluster.Labels {
	d.labels = withRoom(d.labels, maxLabels)
	start := len(d.labels)
	var seen keyFilter
	d.members(maxLabels, "labels", func(key string) {
		if seen.add(key) {
			if _, repeated := cluster.Labels(d.labels[start:]).Get(key); repeated {
				d.fail("is repeated")
			}
		}
		d.labels = append(d.labels, cluster.Label{Key: key, Value: d.string()})
	})
	return slices.Clip(d.labels[start:])
}

var powerFields = optional("idle_watts", "max_watts", "watts")

func (d *Decoder) power() cluster.Power {
	var idle, peak cluster.Optional
	d.numbers = withRoom(d.numbers, maxPowerPoints+2)
	start, hasCurve := len(d.numbers), false
	d.object(powerFields, func(key string) {
		switch key {
		case "idle_watts":
			idle = cluster.Some(d.number(0, maxWatts))
		case "max_watts":
			peak = cluster.Some(d.number(0, maxWatts))
		case "watts":
			hasCurve = true
			d.array(func() {
				if !d.exceeds(len(d.numbers)-start+1, maxPowerPoints, "values") {
					d.numbers = append(d.numbers, d.number(0, maxWatts))
				}
			})
		}
	})
	if idle.Known && peak.Known {
		d.numbers = append(d.numbers, idle.Value, peak.Value)
	}
	curve := slices.Clip(d.numbers[start:])
	if len(curve) < 2 || hasCurve && (idle.Known || peak.Known) {
		d.fail("needs idle_watts and max_watts, or else watts at two or more evenly spaced loads")
	} else if !slices.IsSorted(curve) {
		d.fail("%v watts fall as the load rises", curve)
	}
	return curve
}

var forecastFields = required("step_seconds", "use")

func (d *Decoder) forecast() *cluster.Forecast {
	f, first := new(cluster.Forecast), d.amounts.last+1
	steps := 0
	d.object(forecastFields, func(key string) {
		if key == "step_seconds" {
			f.StepSeconds = d.number(1e-3, maxSeconds)
			return
		}
		d.array(func() {
			steps++
			if !d.exceeds(steps, maxSeries, "steps") {
				d.resources(up)
			}
		})
		if steps == 0 {
			d.fail("needs at least the use now")
		}
	})
	f.Steps = make([]cluster.Vector, steps)
	for i := range f.Steps {
		d.amounts.link(&f.Steps[i], first+vector(i))
	}
	return f
}
