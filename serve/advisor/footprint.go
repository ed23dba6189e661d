package advisor

import "github.com/berth/berth/env/cluster"

// candidateBytes is the memory of one candidate of a decision, with its features.
const candidateBytes = 320

// mostCandidates is how many one decision could have. Each card of a host may be one.
func mostCandidates(s *cluster.State) int {
	if !s.HasCards() {
		return len(s.Hosts())
	}
	return len(s.Hosts()) * min(int(s.Largest(s.GPU)/cluster.Unit), cluster.MaxCards)
}

// footprint is about the most memory that it takes to answer the request.
func (r *PlaceRequest) footprint() int {
	const perTask, perExplanation, perKind = 1000, 6000, 400
	explanations := min(len(r.Tasks), explained)
	if r.Explain {
		explanations = len(r.Tasks)
	}
	return candidateBytes*mostCandidates(r.State) + perKind*r.State.Kinds() +
		perTask*len(r.Tasks) + perExplanation*explanations
}

// planFootprint is about the most memory that it takes to plan on a state.
func planFootprint(s *cluster.State) int {
	const perHost, perTask, perAmount = 1500, 450, 24
	hosts, tasks := len(s.Hosts()), 0
	for _, h := range s.Hosts() {
		tasks += len(s.Tasks(h))
	}
	return candidateBytes*mostCandidates(s) + perHost*hosts + perTask*tasks + perAmount*len(s.Resources)*(hosts+tasks)
}
