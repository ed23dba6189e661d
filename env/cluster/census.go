package cluster

import (
	"cmp"
	"slices"
)

// TaskShape is the CPU and GPU that some tasks request, and their share of all tasks.
type TaskShape struct {
	CPU, GPU int64
	Share    float32
}

// Census counts tasks by shape. The zero value is empty.
type Census struct {
	byShape map[[2]int64]*shapeCount
	// ranked is the commonest first, as of the last call of Typical.
	ranked  []*shapeCount
	total   int
	typical []TaskShape
}

type shapeCount struct {
	cpu, gpu int64
	tasks    int
}

func commonestFirst(a, b *shapeCount) int {
	if a.tasks != b.tasks {
		return b.tasks - a.tasks
	}
	return cmp.Or(cmp.Compare(a.cpu, b.cpu), cmp.Compare(a.gpu, b.gpu))
}

// Count adds n tasks of a shape. A negative n takes them away.
func (c *Census) Count(cpu, gpu int64, n int) {
	count := c.byShape[[2]int64{cpu, gpu}]
	if count == nil {
		if c.byShape == nil {
			c.byShape = map[[2]int64]*shapeCount{}
		}
		if len(c.ranked) > 2*c.total { // so that shapes that no task has any more cannot pile up
			c.rank()
		}
		count = &shapeCount{cpu: cpu, gpu: gpu}
		c.byShape[[2]int64{cpu, gpu}] = count
		c.ranked = append(c.ranked, count)
	}
	count.tasks += n
	c.total += n
}

// rank sorts the shapes, and forgets those that no task has.
func (c *Census) rank() {
	slices.SortFunc(c.ranked, commonestFirst)
	for len(c.ranked) > 0 && c.ranked[len(c.ranked)-1].tasks == 0 {
		last := c.ranked[len(c.ranked)-1]
		delete(c.byShape, [2]int64{last.cpu, last.gpu})
		c.ranked = c.ranked[:len(c.ranked)-1]
	}
}

// Typical takes the commonest shapes until they cover 95% of the tasks or reach the limit, and returns them in
// order of GPU. The result is valid until the next call.
func (c *Census) Typical(limit int) []TaskShape {
	c.rank()
	c.typical = c.typical[:0]
	var covered float32
	for _, count := range c.ranked[:min(len(c.ranked), limit)] {
		if covered >= 0.95*float32(c.total) {
			break
		}
		c.typical = append(c.typical, TaskShape{CPU: count.cpu, GPU: count.gpu, Share: float32(count.tasks)})
		covered += float32(count.tasks)
	}
	for i := range c.typical {
		c.typical[i].Share /= covered
	}
	slices.SortStableFunc(c.typical, func(a, b TaskShape) int { return cmp.Compare(a.GPU, b.GPU) })
	return c.typical
}

// Typical returns the commonest shapes of the tasks that run, or nothing if no host lists its cards.
func (s *State) Typical() []TaskShape {
	const most = 24
	if !s.HasCards() {
		return nil
	}
	if s.census == nil {
		s.census = new(Census)
		for h := range s.loads {
			for _, running := range s.loads[h].tasks {
				s.census.Count(running.Request[s.CPU], s.gpuRequest(running.Task), 1)
			}
		}
	}
	return s.census.Typical(most)
}
