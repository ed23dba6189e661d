package sim

import "math"

// event is the end of a run, or of its migration.
type event struct {
	at    float64
	run   *Run
	epoch uint32
	lands bool
}

// events is a binary heap by time. container/heap would allocate for every event.
type events []event

// next returns the time of the first event, or infinity.
func (h events) next() float64 {
	if len(h) == 0 {
		return math.Inf(1)
	}
	return h[0].at
}

func (h *events) push(e event) {
	*h = append(*h, e)
	heap := *h
	i := len(heap) - 1
	for ; i > 0 && e.at < heap[(i-1)/2].at; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = e
}

func (h *events) pop() event {
	heap := *h
	n := len(heap) - 1
	first, last := heap[0], heap[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && heap[child+1].at < heap[child].at {
			child++
		}
		if last.at <= heap[child].at {
			break
		}
		heap[i], i = heap[child], child
	}
	heap[i] = last
	*h = heap[:n]
	return first
}
