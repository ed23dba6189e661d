package feature

import (
	"math"

	"github.com/berth/berth/env/cluster"
)

// Pack describes a host after one task is placed on it, free of units and of fleet size.
var Pack = &Schema{
	Name:    "pack",
	Version: 1,
	Columns: []string{
		"opens_host", "opened_size", "efficiency", "scarce_capacity", "pressure",
		"left_mean", "left_weighted_root", "left_min", "left_max", "task_share_root", "tightness",
		"unasked", "stranded", "newly_stranded", "balance",
		"duration_known", "log_duration", "end_known", "log_until_empty", "outlasts_host", "outlasted_by_host", "log_extension",
		"age_known", "log_oldest_age", "duration_guessed", "outlasts_age", "load_outlasting", "mean_log_gap",
		"card_left", "shares_card", "fragments", "new_fragments", "order", "spends_reserve", "scarce_is_rare",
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
	empty.reset(d, actions)
	rare := flag(len(s.Resources) > 0 && s.Rare(d.scarce))
	for i, a := range actions {
		row := (*[35]float32)(m.Row(i))
		h, shape := &s.Hosts[a.Host], s.Shape(int(a.Host))
		d.Measure(int(a.Host), &f)
		opens := flag(h.Empty())
		row[0], row[1], row[2], row[3], row[4] = opens, opens*shape.Size, shape.Efficiency, f.Scarce, d.Pressure
		row[5], row[6], row[7], row[8] = f.LeftMean, root(f.LeftWeighted), f.LeftMin, f.LeftMax
		row[9], row[10] = root(f.Share), 1/(1+f.Copies)
		row[11], row[12], row[13], row[14] = f.Unasked, 2*f.Stranded, 8*f.NewlyStranded, f.Balance
		encodeTimes((*[13]float32)(row[15:]), s, t, h, shape, d.scarce)
		if row[32], row[33], row[34] = float32(i)/float32(len(actions)), 0, rare; opens > 0 {
			row[33] = lesser(empty.spent(d, int(a.Host)), 6) / 2
		}
		if row[28], row[29], row[30], row[31] = 0, 0, 0, 0; h.Cards != nil {
			before, after, left := m.fragments.Measure(a)
			row[28], row[29] = root(left/cluster.Unit), flag(a.Card > 0 && h.Cards[a.Card-1] > 0)
			row[30], row[31] = after/(2*cluster.Unit), 2*(after-before)/cluster.Unit
		}
	}
}

// encodeTimes compares the task's run time with the host's time until empty. A column whose
// "known" flag is 0 is 0.
func encodeTimes(row *[13]float32, s *cluster.State, t *cluster.Task, h *cluster.Host, shape *cluster.Shape, scarce int) {
	const octaves = 16
	*row = [13]float32{}
	now := s.Now
	duration := LogSeconds(t.Duration.Value)
	if t.Duration.Known {
		row[0], row[1], row[9] = 1, duration/octaves, flag(t.Guessed)
	}
	if end := h.LastEnd(); end.Known {
		remaining := greater(end.Value-now, 1)
		untilEmpty := LogSeconds(remaining)
		// A host with untimed load may stay on for longer: that counts as half known.
		row[2], row[3] = 0.5+0.5*flag(h.AllTimed()), untilEmpty/octaves
		if t.Duration.Known {
			row[4] = root(greater(duration-untilEmpty, 0) / 4)
			row[5] = root(greater(untilEmpty-duration, 0) / 4)
			row[6] = LogSeconds(t.Duration.Value-remaining) / octaves
			if len(s.Resources) > 0 {
				row[11], row[12] = company(h, now, duration, scarce, shape.PerUnit[scarce])
			}
		}
	}
	if oldest := h.Oldest(); oldest.Known {
		age := LogSeconds(now - oldest.Value)
		if row[7], row[8] = 1, age/octaves; t.Duration.Known && !h.AllTimed() { // what has run long will run on
			row[10] = lesser(greater(duration-age, -4), 4) / 4
		}
	}
}

// company compares a run time with those left on a host. It returns the share of the host's scarce
// resource held by tasks that last about as long or longer, and their mean gap in octaves, by load.
func company(h *cluster.Host, now float64, logDuration float32, scarce int, perUnit float32) (outlasting, gap float32) {
	const fixed, widest = 256, 4 // sums are of whole numbers, so the order of tasks cannot change them
	var held, weighted, all int64
	for _, other := range h.Tasks {
		if other.End.Known {
			weight := int64(float32(other.Request[scarce])*perUnit*65536) + 1
			octaves := max(-widest*fixed, min(int64((LogSeconds(other.End.Value-now)-logDuration)*fixed), widest*fixed))
			held += weight * max(0, min(octaves+fixed, 2*fixed))
			weighted, all = weighted+weight*octaves, all+weight
		}
	}
	return float32(held) / (2 * fixed * 65536), float32(weighted) / float32(all*widest*fixed)
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }
