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
		"age_known", "log_oldest_age",
	},
	Fill: encodePack,
}

func encodePack(m *Matrix, s *cluster.State, actions []cluster.Action) {
	if len(actions) == 0 {
		return
	}
	t, d := actions[0].Task, &m.demand
	d.Reset(s, t)
	var f Fit
	for i, a := range actions {
		row := (*[24]float32)(m.Row(i))
		h, shape := &s.Hosts[a.Host], s.Shape(int(a.Host))
		d.Measure(int(a.Host), &f)
		opens := flag(h.Empty())
		row[0], row[1], row[2], row[3], row[4] = opens, opens*shape.Size, shape.Efficiency, f.Scarce, d.Pressure
		row[5], row[6], row[7], row[8] = f.LeftMean, root(f.LeftWeighted), f.LeftMin, f.LeftMax
		row[9], row[10] = root(f.Share), 1/(1+f.Copies)
		row[11], row[12], row[13], row[14] = f.Unasked, 2*f.Stranded, 8*f.NewlyStranded, f.Balance
		encodeTimes((*[9]float32)(row[15:]), s.Now, t, h)
	}
}

// encodeTimes compares the task's run time with the host's time until empty. A column whose
// "known" flag is 0 is 0.
func encodeTimes(row *[9]float32, now float64, t *cluster.Task, h *cluster.Host) {
	const octaves = 16
	*row = [9]float32{}
	duration := LogSeconds(t.Duration.Value)
	if t.Duration.Known {
		row[0], row[1] = 1, duration/octaves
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
		}
	}
	if oldest := h.Oldest(); oldest.Known {
		row[7], row[8] = 1, LogSeconds(now-oldest.Value)/octaves
	}
}

func root(x float32) float32 { return float32(math.Sqrt(float64(x))) }
