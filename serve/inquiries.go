package serve

import (
	"strconv"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

// These handlers answer an operator's questions. None changes anything.

// number reads a whole number from the query, which may leave it out.
func (c *call) number(name string, otherwise, most int) (int, error) {
	text := c.QueryParam(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		return 0, fault.Invalid("%s: %.80q is not a whole number from 0 to %d", name, text, most)
	}
	return n, nil
}

func (s *Server) decisions(c *call) (any, error) {
	const usual, most, itemsOfEach = 100, 1000, 8
	limit, err := c.number("limit", usual, most)
	if err != nil {
		return nil, err
	}
	return wire.Decisions(s.advisor.Search(advisor.Query{
		Task:      c.QueryParam("task"),
		Host:      c.QueryParam("host"),
		Cluster:   c.QueryParam("cluster"),
		Trouble:   c.QueryParam("trouble") == "true",
		Most:      limit,
		MostItems: itemsOfEach,
	})), nil
}

func (s *Server) decision(c *call) (any, error) {
	record, ok := s.advisor.Decision(c.Param("id"))
	if !ok {
		return nil, fault.NotFound("decision %.80q is not among the latest that this server remembers", c.Param("id"))
	}
	return wire.Decision(record), nil
}

func (s *Server) overview(c *call) (any, error) {
	const usual, most = 20, 1000
	kept, err := s.clusters.Find(c.Param("name"))
	if err != nil {
		return nil, err
	}
	limit, err := c.number("limit", usual, most)
	if err != nil {
		return nil, err
	}
	return kept.Overview(clusters.HostQuery{Search: c.QueryParam("search"), Order: c.QueryParam("order"), Most: limit})
}

func (s *Server) hostDetail(c *call) (any, error) {
	kept, err := s.clusters.Find(c.Param("name"))
	if err != nil {
		return nil, err
	}
	return kept.Host(c.QueryParam("id"))
}

// prospect sums up the plan of lowest cost. It is no advice that anyone was given, so it stays out of the log.
func (s *Server) prospect(c *call) (any, error) {
	kept, err := s.clusters.Find(c.Param("name"))
	if err != nil {
		return nil, err
	}
	summary := kept.Summary()
	ref := wire.ClusterRef{Cluster: summary.Name}
	if summary.NowSeconds != nil {
		ref.Now = cluster.Some(*summary.NowSeconds)
	}
	result, err := s.planOn(c, s.quiet, ref, advisor.PlanRequest{Limits: advisor.DefaultLimits})
	if err != nil {
		return nil, err
	}
	reply := wire.PlanReply(result)
	prospect := api.Prospect{
		SavingPerHour:      reply.SavingPerHour,
		SavingBoundPerHour: reply.SavingBoundPerHour,
		CostBasis:          reply.CostBasis,
		FreedHosts:         len(reply.FreedHosts),
		Moves:              len(reply.Moves),
		Obstacles:          []api.Obstacle{},
		Warnings:           reply.Warnings,
	}
	for _, o := range advisor.Obstacles(result.Kept, "host", "task") {
		prospect.Obstacles = append(prospect.Obstacles, api.Obstacle(*o))
	}
	return prospect, nil
}
