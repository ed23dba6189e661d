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
		"opens_host", "opened_size", "spends_reserve", "efficiency", "scarce_capacity", "pressure",
		"left_mean", "left_weighted_root", "left_min", "left_max", "task_share_root", "tightness",
		"unasked", "stranded", "newly_stranded", "balance", "order", "untimed_order",
		"tight_opens", "tight_reserve", "tight_stranded", "tight_unasked",
		"duration_known", "duration_guessed", "log_duration", "end_known", "log_until_empty", "outlasts_host", "outlasted_by_host", "log_extension",
		"age_known", "log_oldest_age", "untimed_age", "outlasts_age",
		"card_left", "shares_card", "fragments", "new_fragments",
	},
	Fill: encodePack,
}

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
	empty.reset(s, actions)
	// From 55% to 80% full, what matters turns from using few hosts to refusing nothing.
	tight := lesser(greater(4*d.Pressure-2.2, 0), 1)
	untimed, perAction, duration := flag(!t.Duration.Known || t.Guessed), 1/float32(len(actions)), LogSeconds(t.Duration.Value)
	for i, a := range actions {
		row := (*[38]float32)(m.Row(i))
		h, shape := &s.Hosts[a.Host], s.Shape(int(a.Host))
		d.Measure(int(a.Host), &f)
		var opens, spent, order float32
		if order = float32(i) * perAction; h.Empty() {
			opens, spent, order = 1, empty.spent(s, a.Host), 1
		}
		row[0], row[1], row[2], row[3], row[4], row[5] = opens, 2*opens*shape.Size, spent/2, shape.Efficiency, f.Scarce, d.Pressure
		row[6], row[7], row[8], row[9], row[10], row[11] = f.LeftMean, root(f.LeftWeighted), f.LeftMin, f.LeftMax, root(f.Share), 1/(1+f.Copies)
		row[12], row[13], row[14], row[15], row[16], row[17] = f.Unasked, 2*f.Stranded, 8*f.NewlyStranded, f.Balance, order, untimed*order
		row[18], row[19], row[20], row[21] = tight*opens, 3*tight*spent, 16*tight*f.NewlyStranded, tight*f.Unasked
		encodeTimes((*[12]float32)(row[22:]), s.Now, t, duration, h)
		if row[34], row[35], row[36], row[37] = 0, 0, 0, 0; h.Cards != nil {
			before, after, left := m.fragments.Measure(a)
			row[34], row[35] = root(left/cluster.Unit), flag(a.Card > 0 && h.Cards[a.Card-1] > 0)
			row[36], row[37] = after/(2*cluster.Unit), 4*(after-before)/cluster.Unit
		}
	}
}

// encodeTimes compares the task's run time, whose logarithm is duration, with the host's time until
// empty. A column whose "known" flag is 0 is 0.
func encodeTimes(row *[12]float32, now float64, t *cluster.Task, duration float32, h *cluster.Host) {
	const octaves = 8
	*row = [12]float32{}
	if t.Duration.Known {
		row[0], row[1], row[2] = 1, flag(t.Guessed), duration/octaves
	}
	if end := h.LastEnd(); end.Known {
		remaining := greater(end.Value-now, 1)
		untilEmpty := LogSeconds(remaining)
		// A host with untimed load may stay on for longer: that counts as half known.
		row[3], row[4] = 0.5+0.5*flag(h.AllTimed()), untilEmpty/octaves
		if gap := root(greater(duration-untilEmpty, untilEmpty-duration) / 2); t.Duration.Known && duration > untilEmpty {
			row[5], row[7] = gap, LogSeconds(t.Duration.Value-remaining)/octaves
		} else if t.Duration.Known {
			row[6] = gap
		}
	}
	if oldest := h.Oldest(); oldest.Known {
		age := LogSeconds(now - oldest.Value)
		if row[8], row[9] = 1, age/octaves; !h.AllTimed() { // what has run long will run on
			if row[10] = row[9]; t.Duration.Known {
				row[11] = lesser(greater(duration-age, -4), 4) / 4
			}
		}
	}
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }
