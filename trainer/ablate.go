package trainer

import (
	"fmt"
	"slices"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/trainer/nn"
)

// ablated returns a copy of the job in which the features named by Without are always zero.
func (job Job) ablated() (*Job, error) {
	if len(job.Without) == 0 {
		return &job, nil
	}
	var columns []int
	for _, name := range job.Without {
		column := slices.Index(job.Schema.Columns, name)
		if column < 0 || job.Schema.Flat() {
			return nil, fmt.Errorf("--without %q needs a row-wise model, and one of its features %q",
				name, job.Schema.Columns)
		}
		columns = append(columns, column)
	}
	fill := job.Schema.Fill
	job.Schema = new(*job.Schema)
	job.Schema.Fill = func(m *feature.Matrix, in *feature.Input) {
		fill(m, in)
		for row := range slices.Chunk(m.Data, m.Width) {
			for _, column := range columns {
				row[column] = 0
			}
		}
	}
	return &job, nil
}

// ablatedNet returns a copy of a network whose weights for the features named by Without are zero.
// The server fills in every feature, so the network itself must ignore them.
func (job *Job) ablatedNet(net nn.Net) nn.Net {
	net = net.Clone()
	first := net[0]
	for _, name := range job.Without {
		column := slices.Index(job.Schema.Columns, name)
		clear(first.Params[column*first.Out:][:first.Out])
	}
	return net
}
