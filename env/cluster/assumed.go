package cluster

// assumedOn is how much of what is taken of a resource on a host was only assumed.
func (s *State) assumedOn(h HostIndex, resource int) int64 {
	if len(s.assumed) == 0 {
		return 0
	}
	return s.assumed[len(s.Resources)*int(h)+resource]
}

// lacksAsked reports whether a host has too little of a resource even if nothing that is assumed counts.
func (f *Filter) lacksAsked(h HostIndex, resource int) bool {
	asked := f.task.Request[resource] - f.task.Assumed.At(resource)
	return asked > 0 && asked > f.state.Free(h)[resource]+f.state.assumedOn(h, resource)
}

// prepareAssumed prefers hosts that have room when all that is assumed counts too, and otherwise the least overfull.
func (f *Filter) prepareAssumed() {
	if !f.lenient {
		return
	}
	s := f.state
	f.prefer(assumedWeight, func(h HostIndex) (percent int64) {
		for r, free := range s.Free(h) {
			amount := f.task.Request[r]
			if h == f.from || amount == 0 || amount <= free {
				continue
			}
			over := float32(amount-free) * s.Shape(h).PerUnit[r]
			if over > 0 { // it is 0 for a resource that the host does not have at all
				percent = max(percent, 1+int64(min(100*over, maxAssumedMiss-1)))
			}
		}
		return percent
	})
}
