package trainer

import (
	"fmt"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/trainer/nn"
)

// blind returns the job with the features named by Without always zero.
func (job Job) blind() (*Job, error) {
	if len(job.Without) == 0 {
		return &job, nil
	}
	var columns []int
	for _, name := range job.Without {
		if columns = append(columns, slices.Index(job.Schema.Columns, name)); slices.Contains(columns, -1) || job.Schema.Flat() {
			return nil, fmt.Errorf("--without %q needs a row-wise model, and one of its features %q", name, job.Schema.Columns)
		}
	}
	fill := job.Schema.Fill
	job.Schema = new(*job.Schema)
	job.Schema.Fill = func(m *feature.Matrix, s *cluster.State, actions []cluster.Action) {
		fill(m, s, actions)
		for row := range slices.Chunk(m.Data, m.Width) {
			for _, column := range columns {
				row[column] = 0
			}
		}
	}
	return &job, nil
}

// blinded returns a copy of a network that ignores those features when it is served them.
func (job *Job) blinded(net nn.Net) nn.Net {
	net = net.Clone()
	for _, name := range job.Without {
		clear(net[0].Params[slices.Index(job.Schema.Columns, name)*net[0].Out:][:net[0].Out])
	}
	return net
}
