package feature

import "github.com/berth/berth/env/cluster"

// The columns of PackV1. docs/models.md explains each.
const (
	packOpensHost = iota
	packOpenedSize
	packSpendsReserve
	packEfficiency
	packScarceCapacity
	packLeftMean
	packLeftWeightedRoot
	packLeftMin
	packNewlyUneven
	packTaskShareRoot
	packUnasked
	packStranded
	packNewlyStranded
	packCardedOpens
	packOrder
	packUntimedOrder
	packTightOpens
	packTightReserve
	packTightStranded
	packEndKnown
	packLogUntilEmpty
	packOutlastsHost
	packOutlastedByHost
	packLogExtension
	packAgeKnown
	packLogOldestAge
	packUntimedAge
	packOutlastsAge
	packCardLeft
	packSharesCard
	packFragments
	packNewFragments
	packWidth
)

// PackV1 describes a host after one task is placed on it, free of units and of fleet size.
var PackV1 = &Schema{
	Name:    "pack",
	Version: 1,
	Columns: []string{
		packOpensHost:        "opens_host",
		packOpenedSize:       "opened_size",
		packSpendsReserve:    "spends_reserve",
		packEfficiency:       "efficiency",
		packScarceCapacity:   "scarce_capacity",
		packLeftMean:         "left_mean",
		packLeftWeightedRoot: "left_weighted_root",
		packLeftMin:          "left_min",
		packNewlyUneven:      "newly_uneven",
		packTaskShareRoot:    "task_share_root",
		packUnasked:          "unasked",
		packStranded:         "stranded",
		packNewlyStranded:    "newly_stranded",
		packCardedOpens:      "carded_opens",
		packOrder:            "order",
		packUntimedOrder:     "untimed_order",
		packTightOpens:       "tight_opens",
		packTightReserve:     "tight_reserve",
		packTightStranded:    "tight_stranded",
		packEndKnown:         "end_known",
		packLogUntilEmpty:    "log_until_empty",
		packOutlastsHost:     "outlasts_host",
		packOutlastedByHost:  "outlasted_by_host",
		packLogExtension:     "log_extension",
		packAgeKnown:         "age_known",
		packLogOldestAge:     "log_oldest_age",
		packUntimedAge:       "untimed_age",
		packOutlastsAge:      "outlasts_age",
		packCardLeft:         "card_left",
		packSharesCard:       "shares_card",
		packFragments:        "fragments",
		packNewFragments:     "new_fragments",
	},
	Fill: fillPackV1,
}

type packRow = [packWidth]float32

// packing is what the rows of one decision share. The flags among them are 0 or 1.
type packing struct {
	state   *cluster.State
	task    *cluster.Task
	reserve reserve
	// tight rises from 0 to 1 as the fleet goes from 55% to 80% full. What matters then turns from using few hosts
	// to refusing nothing.
	tight float32
	// rare is set if a rare resource is in play, carded if hosts list cards, and untimed if no lifetime is stated.
	rare, carded, untimed float32
	// reluctance is so large that no host is opened while one in use fits, except to save GPUs: where they are
	// shared, or the fleet is tight.
	reluctance float32
	// unevenScale is 0 in a GPU fleet, whose resources are not meant to run out together.
	unevenScale float32
	logLifetime float32
}

func (p *packing) reset(in *Input, demand *Demand) {
	p.state = in.State
	p.task = in.Actions[0].Task
	p.tight = clip(4*demand.Pressure-2.2, 0, 1)
	p.rare = flag(demand.Rare)
	p.carded = flag(in.State.HasCards())
	p.untimed = flag(p.task.Lifetime.Source != cluster.Stated)
	p.reluctance = 32 * (1 - p.tight*p.rare) * (1 - p.carded)
	p.unevenScale = 24 * (1 - p.rare)
	p.logLifetime = LogSeconds(p.task.Lifetime.Seconds)
	if demand.Rare { // jobs of several GPUs need a whole large host, and VMs seldom do
		p.reserve.reset(in)
	}
}

func fillPackV1(m *Matrix, in *Input) {
	if len(in.Actions) == 0 {
		return
	}
	s := in.State
	m.demand.Reset(s, in.Actions[0].Task)
	if s.HasCards() {
		m.fragments.Reset(in)
	}
	var p packing
	p.reset(in, &m.demand)
	// An empty host counts as one whose only task began and ends now, so that time never argues for opening it.
	// It knows of ends and of ages if any host in use does.
	fresh := times{end: cluster.Optional{Value: s.Now}, oldest: cluster.Optional{Value: s.Now}}
	perAction := 1 / float32(len(in.Actions))
	var fit Fit
	clear(m.Data)
	for i, a := range in.Actions {
		row := (*packRow)(m.Row(i))
		m.demand.Measure(a.Host, &fit)
		if s.Empty(a.Host) {
			p.fillOpening(row, a.Host, &fit)
		} else {
			row[packOrder] = float32(i) * perAction
			own := times{end: s.LastEnd(a.Host), oldest: s.Oldest(a.Host), allTimed: s.AllTimed(a.Host)}
			p.fillTimes(row, &own)
			fresh.end.Known = fresh.end.Known || own.end.Known
			fresh.oldest.Known = fresh.oldest.Known || own.oldest.Known
			fresh.allTimed = own.allTimed
		}
		p.fillFit(row, s.Shape(a.Host), &fit)
		if s.CardUse(a.Host) != nil {
			fillCards(row, a, &m.fragments)
		}
	}
	for i, a := range in.Actions {
		if s.Empty(a.Host) {
			p.fillTimes((*packRow)(m.Row(i)), &fresh)
		}
	}
}

// fillOpening writes the columns of an empty host. A new host will take all sorts of tasks, so it also takes out of
// the fit whatever would favour a small host for the shape of its first task.
func (p *packing) fillOpening(row *packRow, h cluster.HostIndex, fit *Fit) {
	spent := p.reserve.spent(p.state, h)
	row[packOpensHost] = p.reluctance
	row[packOpenedSize] = 2 * p.state.Shape(h).Size
	row[packSpendsReserve] = spent / 2
	row[packCardedOpens] = 4 * p.carded
	row[packOrder] = 1
	row[packTightOpens] = 4 * p.tight * p.rare
	row[packTightReserve] = 3 * p.tight * spent
	fit.NewlyUneven = 0
	fit.Stranded *= p.rare
	fit.NewlyStranded *= p.rare
}

func (p *packing) fillFit(row *packRow, shape *cluster.Shape, fit *Fit) {
	row[packEfficiency] = shape.Efficiency
	row[packScarceCapacity] = fit.Scarce
	row[packLeftMean] = fit.LeftMean
	row[packLeftWeightedRoot] = root(fit.LeftWeighted)
	row[packLeftMin] = fit.LeftMin
	row[packNewlyUneven] = p.unevenScale * fit.NewlyUneven
	row[packTaskShareRoot] = root(fit.Share)
	row[packUnasked] = fit.Unasked
	row[packStranded] = 2 * fit.Stranded
	row[packNewlyStranded] = 8 * fit.NewlyStranded
	row[packUntimedOrder] = p.untimed * row[packOrder]
	row[packTightStranded] = 16 * p.tight * fit.NewlyStranded
}

func fillCards(row *packRow, a cluster.Action, fragments *Fragments) {
	before, after, left := fragments.Measure(a)
	row[packCardLeft] = root(left / cluster.Unit)
	row[packSharesCard] = flag(a.Card > 0 && fragments.state.CardUse(a.Host)[a.Card-1] > 0)
	row[packFragments] = after / (2 * cluster.Unit)
	row[packNewFragments] = 4 * (after - before) / cluster.Unit
}

// times is when a host's last task ends and its oldest began, and whether all of its load has a stated end.
type times struct {
	end, oldest cluster.Optional
	allTimed    bool
}

// fillTimes compares a host's times with the task's lifetime. What is not known stays 0.
func (p *packing) fillTimes(row *packRow, host *times) {
	lifetime := p.task.Lifetime
	if host.end.Known {
		remaining := greater(host.end.Value-p.state.Now, 1)
		untilEmpty := LogSeconds(remaining)
		// A host with untimed load may stay on for longer, so its end counts as half known.
		row[packEndKnown] = 0.5 + 0.5*flag(host.allTimed)
		row[packLogUntilEmpty] = untilEmpty / octaves
		switch {
		case !lifetime.Known():
		case p.logLifetime > untilEmpty:
			row[packOutlastsHost] = root((p.logLifetime - untilEmpty) / 2)
			row[packLogExtension] = LogSeconds(lifetime.Seconds-remaining) / octaves
		default:
			row[packOutlastedByHost] = root((untilEmpty - p.logLifetime) / 2)
		}
	}
	if !host.oldest.Known {
		return
	}
	age := LogSeconds(p.state.Now - host.oldest.Value)
	row[packAgeKnown] = 1
	row[packLogOldestAge] = age / octaves
	if host.allTimed {
		return
	}
	row[packUntimedAge] = age / octaves // what has run long will run on
	if lifetime.Known() {
		row[packOutlastsAge] = clip(p.logLifetime-age, -4, 4) / 4
	}
}

// reserve is the room on the empty hosts that a task fits, from each sixteenth of the largest size up.
// A fleet that spends its last large hosts on small tasks must later refuse the large ones.
type reserve [18]int

func sixteenths(s *cluster.State, h cluster.HostIndex) int { return int(16*s.Shape(h).Size + 0.5) }

func (v *reserve) reset(in *Input) {
	for _, a := range in.Actions {
		if in.State.Empty(a.Host) {
			size := sixteenths(in.State, a.Host)
			v[size] += size * in.State.EmptyLike(a.Host)
		}
	}
	for size := len(v) - 2; size >= 0; size-- {
		v[size] += v[size+1]
	}
}

// spent is the logarithm of all that room over the room on hosts as large as this one.
func (v *reserve) spent(s *cluster.State, h cluster.HostIndex) float32 {
	return lesser(Log2(float32(v[0]+1)/float32(v[sixteenths(s, h)]+1)), 6)
}
