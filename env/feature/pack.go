package feature

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// Pack describes a host after one task is placed on it, free of units and of fleet size.
// docs/models.md explains each column.
var Pack = &Schema{
	Name:    "pack",
	Version: 1,
	Columns: []string{
		"opens_host", "opened_size", "spends_reserve", "efficiency", "scarce_capacity",
		"left_mean", "left_weighted_root", "left_min", "newly_uneven", "task_share_root",
		"unasked", "stranded", "newly_stranded", "carded_opens", "order", "untimed_order",
		"tight_opens", "tight_reserve", "tight_stranded",
		"end_known", "log_until_empty", "outlasts_host", "outlasted_by_host", "log_extension",
		"age_known", "log_oldest_age", "untimed_age", "outlasts_age",
		"card_left", "shares_card", "fragments", "new_fragments",
	},
	Fill: encodePack,
}

// Where the columns of time and of GPU cards begin.
const timeColumns, cardColumns = 19, 28

func encodePack(m *Matrix, s *cluster.State, actions []cluster.Action) {
	if len(actions) == 0 {
		return
	}
	t, d := actions[0].Task, &m.demand
	d.Reset(s, t)
	if s.HasCards() {
		m.fragments.Reset(s, t)
	}
	var f Fit
	var empty reserve
	if d.Rare { // jobs of several GPUs need a whole large host, and VMs seldom do
		empty.reset(s, actions)
	}
	// From 55% to 80% full, what matters turns from using few hosts to refusing nothing.
	tight := lesser(greater(4*d.Pressure-2.2, 0), 1)
	untimed, perAction, duration := flag(!t.Duration.Known || t.Guessed), 1/float32(len(actions)), LogSeconds(t.Duration.Value)
	rare := flag(d.Rare)
	uneven := 24 * (1 - rare) // the resources of a GPU host are not meant to run out together
	// The scale of opens_host is so large that a host is not opened while one in use fits, except to
	// save GPUs: where they are shared, or the fleet is tight.
	carded := flag(s.HasCards())
	reluctance := 32 * (1 - tight*rare) * (1 - carded)
	var fresh times
	for i, a := range actions {
		row := (*[32]float32)(m.Row(i))
		h, shape := &s.Hosts[a.Host], s.Shape(int(a.Host))
		d.Measure(int(a.Host), &f)
		var opens, spent, order float32
		if order = float32(i) * perAction; h.Empty() {
			opens, spent, order = 1, empty.spent(s, a.Host), 1
			// A new host will take all sorts of tasks, so the first one's shape is no reason to open a small one.
			f.NewlyUneven, f.Stranded, f.NewlyStranded = 0, rare*f.Stranded, rare*f.NewlyStranded
		}
		row[0], row[1], row[2], row[3], row[4] = opens*reluctance, 2*opens*shape.Size, spent/2, shape.Efficiency, f.Scarce
		row[5], row[6], row[7], row[8], row[9] = f.LeftMean, root(f.LeftWeighted), f.LeftMin, uneven*f.NewlyUneven, root(f.Share)
		row[10], row[11], row[12], row[13] = f.Unasked, 2*f.Stranded, 8*f.NewlyStranded, 4*opens*carded
		row[14], row[15] = order, untimed*order
		row[16], row[17], row[18] = 4*tight*opens*rare, 3*tight*spent, 16*tight*f.NewlyStranded
		if !h.Empty() {
			own := times{h.LastEnd(), h.Oldest(), h.AllTimed()}
			own.encode((*[9]float32)(row[timeColumns:]), s.Now, t, duration)
			fresh.end.Known, fresh.oldest.Known, fresh.allTimed = fresh.end.Known || own.end.Known, fresh.oldest.Known || own.oldest.Known, own.allTimed
		}
		if *(*[4]float32)(row[cardColumns:]) = [4]float32{}; h.Cards != nil {
			before, after, left := m.fragments.Measure(a)
			row[28], row[29] = root(left/cluster.Unit), flag(a.Card > 0 && h.Cards[a.Card-1] > 0)
			row[30], row[31] = after/(2*cluster.Unit), 4*(after-before)/cluster.Unit
		}
	}
	// An empty host counts as one whose only task began and ends now, so that time never argues for opening it.
	fresh.end.Value, fresh.oldest.Value = s.Now, s.Now
	for i, a := range actions {
		if s.Hosts[a.Host].Empty() {
			fresh.encode((*[9]float32)(m.Row(i)[timeColumns:]), s.Now, t, duration)
		}
	}
}

// times is when a host's last task ends and its oldest began, and whether all of its load has an end.
type times struct {
	end, oldest cluster.Optional
	allTimed    bool
}

// encode compares them with the task's run time, whose logarithm is duration. A column whose "known" flag is 0 is 0.
func (h *times) encode(row *[9]float32, now float64, t *cluster.Task, duration float32) {
	const octaves = 8
	*row = [9]float32{}
	if h.end.Known {
		remaining := greater(h.end.Value-now, 1)
		untilEmpty := LogSeconds(remaining)
		// A host with untimed load may stay on for longer: that counts as half known.
		row[0], row[1] = 0.5+0.5*flag(h.allTimed), untilEmpty/octaves
		if gap := root(greater(duration-untilEmpty, untilEmpty-duration) / 2); t.Duration.Known && duration > untilEmpty {
			row[2], row[4] = gap, LogSeconds(t.Duration.Value-remaining)/octaves
		} else if t.Duration.Known {
			row[3] = gap
		}
	}
	if h.oldest.Known {
		age := LogSeconds(now - h.oldest.Value)
		if row[5], row[6] = 1, age/octaves; !h.allTimed { // what has run long will run on
			if row[7] = row[6]; t.Duration.Known {
				row[8] = lesser(greater(duration-age, -4), 4) / 4
			}
		}
	}
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }
