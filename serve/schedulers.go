package serve

import (
	"errors"
	"net/http"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/nova"
	"github.com/berth/berth/serve/volcano"
	"github.com/berth/berth/serve/wire"
)

// advise returns the host for a scheduler's one task, or "" to abstain, and counts the outcome.
// No fault of Berth's may keep a scheduler from placing its task.
func (s *Server) advise(c *call, scheduler string, request *wire.Placement, ask clusters.Ask) (host string) {
	source, outcome := scheduler, "advised"
	if request.Policy = s.config.Policy; ask.Shadow {
		source, outcome = scheduler+" (shadow)", "shadow"
	}
	reply, err := s.placeOn(c, source, request, ask)
	var problem *api.Problem
	switch {
	case errors.As(err, &problem) && problem.Status == http.StatusNotFound:
		outcome = "no_cluster"
	case err != nil:
		outcome = "cannot_answer"
	case reply.Placements[0].Host == nil:
		outcome = "no_fit"
	case !ask.Shadow:
		host = *reply.Placements[0].Host
	}
	s.metrics.Called(scheduler, outcome)
	return host
}

func (s *Server) kubernetes(c *call) (any, error) {
	args, err := kube.ReadArgs(c.body.Bytes(), s.config.Limits.Hosts)
	if err != nil {
		s.metrics.Called("kubernetes", "bad_request")
		return nil, fault.Invalid("the body is not kube-scheduler's ExtenderArgs: %v", err)
	}
	best := ""
	if request, why := s.extender.Request(args.Pod); request == nil {
		s.metrics.Called("kubernetes", why)
	} else {
		best = s.advise(c, "kubernetes", request, clusters.Ask{Among: slices.Values(args.Nodes), Shadow: s.extender.Shadow()})
	}
	c.scratch = args.AppendScores(c.scratch[:0], best)
	return encoded(c.scratch), nil
}

// volcano never fails: an error would leave the pod pending, even if the extender is ignorable.
func (s *Server) volcano(c *call) (any, error) {
	if request, err := volcano.Read(c.body.Bytes(), s.config.Limits); err == nil {
		return volcano.Reply(s.advise(c, "volcano", request, clusters.Ask{})), nil
	}
	s.metrics.Called("volcano", "bad_request")
	return volcano.Reply(""), nil
}

func (s *Server) nova(c *call) (any, error) {
	call, err := nova.Read(c.body.Bytes(), s.config.Limits.Hosts)
	if err != nil {
		s.metrics.Called("nova", "bad_request")
		return nil, fault.Invalid("the body is not Nova's scheduler call: %v", err)
	}
	var resources []string
	if cluster, err := s.clusters.Find(s.config.NovaCluster); err == nil {
		resources = cluster.Resources()
	}
	request := call.Request(s.config.NovaCluster, resources)
	if request == nil {
		s.metrics.Called("nova", "cannot_answer")
		return call.Reply(""), nil
	}
	return call.Reply(s.advise(c, "nova", request, clusters.Ask{Among: call.Among})), nil
}
