package serve

import (
	"net/http"

	"github.com/labstack/echo/v5"
)

func (s *Server) getCluster(c *call) (any, error) {
	cluster, err := s.clusters.Find(c.Param("name"))
	if err != nil {
		return nil, err
	}
	return cluster.Describe(c.ctx, c.QueryParam("tasks") != "false")
}

func (s *Server) putCluster(c *call) (any, error) {
	change, err := c.decoder.Registration(c.body.Bytes())
	if err != nil {
		return nil, err
	}
	cluster, err := s.clusters.Put(c.ctx, c.Param("name"), change)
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
	change, err := c.decoder.Change(c.body.Bytes())
	if err != nil {
		return nil, err
	}
	if err := cluster.Apply(c.ctx, change); err != nil {
		return nil, err
	}
	return cluster.Summary(), nil
}

func (s *Server) deleteCluster(c *echo.Context) error {
	if err := s.clusters.Delete(c.Param("name")); err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}
