package serve

import (
	"errors"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/fault"
)

// applySettings gives a scheduler's request what the scheduler itself has no way to say.
func (s *Server) applySettings(request *advisor.PlaceRequest) {
	request.Policy = s.config.Policy
	request.Hints.RunsFull = s.config.RunsFull
}

// advise places a scheduler's one task on a kept cluster or, if the name is empty, on the request's own State.
// It counts the outcome, and returns nil to abstain. No fault of Berth's may keep a scheduler from placing its task.
func (s *Server) advise(
	c *call, scheduler, clusterName string, request advisor.PlaceRequest, ask clusters.Ask,
) *advisor.PlaceResult {
	s.applySettings(&request)
	request.Source = scheduler
	if ask.Shadow {
		request.Source += " (shadow)"
	}
	var result *advisor.PlaceResult
	err := contain(func() (err error) {
		result, err = s.placeOn(c, clusterName, request, ask)
		return err
	})
	if errors.Is(err, errPanic) {
		s.logFailure(c.Context, err)
	}
	switch {
	case fault.KindOf(err) == fault.KindNotFound:
		s.metrics.Called(scheduler, "no_cluster")
	case err != nil:
		s.metrics.Called(scheduler, "cannot_answer")
	case result.Placements[0].Status != decide.Placed:
		s.metrics.Called(scheduler, "no_fit")
	case ask.Shadow:
		s.metrics.Called(scheduler, "shadow")
	default:
		s.metrics.Called(scheduler, "advised")
		return result
	}
	return nil
}
