package serve

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/nova"
)

func (s *Server) nova(c *call) (any, error) {
	if err := c.claimToDecode(); err != nil {
		return nil, err
	}
	asked, err := nova.Read(c.body.Bytes(), s.config.Limits.Hosts)
	if err != nil {
		s.metrics.Called("nova", "bad_request")
		return nil, fault.Invalid("the body is not Nova's scheduler call: %v", err)
	}
	return asked.Reply(s.novaHost(c, asked)), nil
}

// novaHost returns the host to put first, or "" to abstain.
func (s *Server) novaHost(c *call, asked *nova.Call) string {
	instance, ok := asked.Instance()
	if !ok {
		s.metrics.Called("nova", "cannot_answer")
		return ""
	}
	if instance.InSoftGroup() {
		s.metrics.Called("nova", "soft_group")
		return ""
	}
	var known []string
	if kept, err := s.clusters.Find(s.config.NovaCluster); err == nil {
		known = kept.Resources()
	}
	resources, task := instance.Task(known)
	request := advisor.PlaceRequest{Tasks: []*cluster.Task{task}, NoFallback: true}
	ask := clusters.Ask{Resources: resources, Among: asked.Leaders(s.config.NovaMargin), MayMove: true}
	result := s.advise(c, "nova", s.config.NovaCluster, request, ask)
	if result == nil {
		return ""
	}
	return result.Placements[0].Host
}
