package serve

import (
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/baselines"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/fault"
)

// policies lists the models and the baselines.
func (s *Server) policies() *api.Models {
	list := &api.Models{Models: s.config.Catalog.Describe()}
	for _, b := range baselines.All {
		list.Baselines = append(list.Baselines, api.Baseline{Name: b.Name, Scenario: b.Scenario})
	}
	return list
}

// readModelsReady gives the values of the metric berth_model_ready.
func (s *Server) readModelsReady(set func(value float64, labels ...string)) {
	for _, m := range s.config.Catalog.Describe() {
		switch {
		case m.Version == "":
		case m.Error == "":
			set(1, m.Name, m.Version)
		default:
			set(0, m.Name, m.Version)
		}
	}
}

func (s *Server) addModel(c *call) (any, error) {
	if err := c.claimToDecode(); err != nil {
		return nil, err
	}
	// The catalog keeps no part of the file, but it does keep the name.
	version, err := s.config.Catalog.Add(c.ctx, strings.Clone(c.Param("name")), c.body.Bytes())
	if err != nil {
		return nil, err
	}
	s.config.Log.Info("model added", "name", c.Param("name"), "version", version)
	return api.ModelChange{Version: version}, nil
}

func (s *Server) activateModel(c *call) (any, error) {
	change, err := c.decoder.ModelChange(c.body.Bytes())
	if err != nil {
		return nil, err
	}
	var gate models.Gate
	if change.Gate {
		gate = s.config.Gate
	}
	if change.Gate && gate == nil {
		return nil, fault.Unprocessable("gate: this server cannot evaluate models")
	}
	return s.changed(c, "model activated", s.config.Catalog.Activate(c.ctx, c.Param("name"), change.Version, gate))
}

func (s *Server) shadowModel(c *call) (any, error) {
	change, err := c.decoder.ModelChange(c.body.Bytes())
	if err != nil {
		return nil, err
	}
	return s.changed(c, "shadow set", s.config.Catalog.Shadow(c.ctx, c.Param("name"), change.Version))
}

func (s *Server) rollbackModel(c *call) (any, error) {
	return s.changed(c, "model rolled back", s.config.Catalog.Rollback(c.ctx, c.Param("name")))
}

// changed logs a change that succeeded, and replies with every model.
func (s *Server) changed(c *call, what string, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	list := s.policies()
	for _, m := range list.Models {
		if m.Name == c.Param("name") {
			s.config.Log.Info(what, "name", m.Name, "version", m.Version, "shadow", m.Shadow)
		}
	}
	return list, nil
}
