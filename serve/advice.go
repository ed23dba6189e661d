package serve

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/mms"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

func (s *Server) place(c *call) (any, error) {
	request, err := c.decoder.Placement(c.body.Bytes())
	if err != nil {
		return nil, err
	}
	return s.placeOn(c, "placements", request, clusters.Ask{})
}

// placeOn answers a request from its own hosts, or from the cluster that it names.
func (s *Server) placeOn(c *call, source string, request *wire.Placement, ask clusters.Ask) (*api.PlacementReply, error) {
	ask.Answer = func(request *wire.Placement) (*api.PlacementReply, error) {
		reply, id, err := s.advisor.Place(c.ctx, source, request)
		if err == nil {
			c.Response().Header()[api.DecisionHeader] = []string{id}
		}
		return reply, err
	}
	if request.Cluster == "" {
		return ask.Answer(request)
	}
	cluster, err := s.clusters.Find(request.Cluster)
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
	var warnings []string
	if request.Cluster != "" {
		cluster, err := s.clusters.Find(request.Cluster)
		if err != nil {
			return nil, err
		}
		foreseen := request.State.Foreseen
		if request.State, warnings, err = cluster.Snapshot(); err != nil {
			return nil, err
		}
		request.State.Foreseen = foreseen
	}
	reply, id, err := s.advisor.Plan(c.ctx, request)
	if err != nil {
		return nil, err
	}
	reply.Warnings, c.Response().Header()[api.DecisionHeader] = warnings, []string{id}
	return reply, nil
}

func capacity(c *call) (any, error) {
	request, err := c.decoder.Capacity(c.body.Bytes())
	if err != nil {
		return nil, err
	}
	reply, err := mms.Solve(request)
	if err != nil {
		return nil, fault.Unprocessable("%v", err)
	}
	return reply, nil
}

func (s *Server) getCluster(c *call) (any, error) {
	cluster, err := s.clusters.Find(c.Param("name"))
	if err != nil {
		return nil, err
	}
	return cluster.Describe(c.QueryParam("tasks") != "false")
}

func (s *Server) putCluster(c *call) (any, error) {
	change, err := c.decoder.Change(c.body.Bytes(), true)
	if err != nil {
		return nil, err
	}
	cluster, err := s.clusters.Put(c.Param("name"), change)
	if err != nil {
		return nil, err
	}
	return cluster.Summary(), nil
}

func (s *Server) patchCluster(c *call) (any, error) {
	cluster, err := s.clusters.Find(c.Param("name"))
	if err != nil {
		return nil, err
	}
	change, err := c.decoder.Change(c.body.Bytes(), false)
	if err == nil {
		err = cluster.Apply(change, false)
	}
	return cluster.Summary(), err
}

func (s *Server) deleteCluster(c echo.Context) error {
	if err := s.clusters.Delete(c.Param("name")); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
