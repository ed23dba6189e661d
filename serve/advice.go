package serve

import (
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/mms"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/memory"
	"github.com/berth/berth/serve/wire"
)

func (s *Server) place(c *call) (any, error) {
	request, err := c.decoder.Placement(c.body.Bytes())
	if err != nil {
		return nil, err
	}
	ask := clusters.Ask{Resources: request.State.Resources, Now: request.Now, DryRun: request.DryRun}
	result, err := s.placeOn(c, request.Cluster, request.PlaceRequest, ask)
	if err != nil {
		return nil, err
	}
	return wire.PlacementReply(result), nil
}

// placeOn answers a request from a kept cluster or, if the name is empty, from the request's own State.
func (s *Server) placeOn(
	c *call, clusterName string, request advisor.PlaceRequest, ask clusters.Ask,
) (*advisor.PlaceResult, error) {
	ask.Answer = func(request *advisor.PlaceRequest) (*advisor.PlaceResult, error) {
		result, err := s.advisor.Place(c.ctx, request)
		if err == nil {
			c.noteDecision(result.ID)
		}
		return result, err
	}
	if clusterName == "" {
		return ask.Answer(&request)
	}
	cluster, err := s.clusters.Find(clusterName)
	if err != nil {
		return nil, err
	}
	return cluster.Place(request, ask)
}

func (s *Server) plan(c *call) (any, error) {
	request, err := c.decoder.Plan(c.body.Bytes())
	if err != nil {
		return nil, err
	}
	result, err := s.planOn(c, s.advisor, request.ClusterRef, request.PlanRequest)
	if err != nil {
		return nil, err
	}
	c.noteDecision(result.ID)
	return wire.PlanReply(result), nil
}

// planOn answers a request from a kept cluster or, if it names none, from the request's own State.
func (s *Server) planOn(
	c *call, by *advisor.Advisor, ref wire.ClusterRef, request advisor.PlanRequest,
) (*advisor.PlanResult, error) {
	request.Kept = ref.Cluster
	if ref.Cluster == "" {
		return by.Plan(c.ctx, &request)
	}
	cluster, err := s.clusters.Find(ref.Cluster)
	if err != nil {
		return nil, err
	}
	if err := memory.Take(c.ctx, cluster.CopyBytes()); err != nil {
		return nil, err
	}
	if s.extender.Watches() && ref.Cluster == s.extender.Cluster {
		return s.planWatched(c, by, cluster, ref.Now, request)
	}
	state, warnings, err := cluster.Snapshot(ref.Now)
	if err != nil {
		return nil, err
	}
	request.State = state
	result, err := by.Plan(c.ctx, &request)
	if err != nil {
		return nil, err
	}
	cluster.Reach(ref.Now)
	result.Warnings = slices.Concat(warnings, result.Warnings)
	return result, nil
}

func capacity(c *call) (any, error) {
	question, err := c.decoder.Capacity(c.body.Bytes())
	if err != nil {
		return nil, err
	}
	answer, err := mms.Solve(question)
	if err != nil {
		return nil, fault.Unprocessable("%v", err)
	}
	return api.CapacityReply(*answer), nil
}
