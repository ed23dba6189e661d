package serve

import (
	"github.com/labstack/echo/v5"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/status"
)

func (s *Server) route() {
	public, caller, admin := s.guarded(guard.Public), s.guarded(guard.Caller), s.guarded(guard.Admin)
	s.POST("/v1/placements", s.work(s.place), caller)
	s.POST("/v1/plans", s.work(s.plan), caller)
	s.POST("/v1/capacity", s.work(capacity), caller)

	s.GET("/v1/clusters", func(c *echo.Context) error { return send(c, s.clusters.List()) }, caller)
	s.GET("/v1/clusters/:name", s.work(s.getCluster), caller)
	s.GET("/v1/clusters/:name/overview", s.work(s.overview), caller)
	s.GET("/v1/clusters/:name/host", s.work(s.hostDetail), caller)
	s.GET("/v1/clusters/:name/prospect", s.work(s.prospect), caller)
	s.PUT("/v1/clusters/:name", s.work(s.putCluster), caller)
	s.PATCH("/v1/clusters/:name", s.work(s.patchCluster), caller)
	s.DELETE("/v1/clusters/:name", s.deleteCluster, caller)

	s.POST("/v1/kubernetes/prioritize", s.work(s.kubernetes(advisor.GradeAll)), caller)
	s.POST("/v1/kubernetes/best", s.work(s.kubernetes(advisor.GradeLeaders)), caller)
	s.POST("/v1/kubernetes/admit", s.admit, s.guarded(s.admissionLevel()))
	s.GET("/v1/savings", s.savings, caller)
	s.POST("/v1/volcano/prioritize", s.volcano, caller)
	s.POST("/v1/nova/hosts", s.work(s.nova), caller)

	s.GET("/v1/models", func(c *echo.Context) error { return send(c, s.policies()) }, caller)
	s.POST("/v1/models/:name/versions", s.work(s.addModel), admin)
	s.POST("/v1/models/:name/activate", s.work(s.activateModel), admin)
	s.POST("/v1/models/:name/shadow", s.work(s.shadowModel), admin)
	s.POST("/v1/models/:name/rollback", s.work(s.rollbackModel), admin)

	s.GET("/v1/decisions", s.work(s.decisions), caller)
	s.GET("/v1/decisions/:id", s.work(s.decision), caller)
	s.GET("/metrics", echo.WrapHandler(promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{})), caller)
	s.GET("/healthz", func(c *echo.Context) error { return send(c, api.Health{Status: "ok"}) }, public)
	s.GET("/readyz", s.ready, public)
	s.GET("/openapi.json", openAPI, public)
	s.GET("/", echo.WrapHandler(status.Page()), public)
	s.GET("/status/:file", echo.WrapHandler(status.Page()), public)

	s.metrics.Gauges("berth_model_ready", "1 if a model's active version runs, and 0 if a heuristic stands in.",
		[]string{"policy", "version"}, s.readModelsReady)
	s.metrics.Gauges("berth_memory_claimed_bytes", "Memory that kept clusters and requests have claimed.",
		nil, func(set func(float64, ...string)) { set(float64(s.memory.Taken())) })
	s.metrics.Gauges("berth_scheduler_expected", "1 for a scheduler that should be calling.",
		[]string{"scheduler"}, s.readExpected)
}

func openAPI(c *echo.Context) error {
	document, err := api.OpenAPI()
	if err != nil {
		return err
	}
	return send(c, encoded(document))
}

// ready stays 200 when a model is broken, since a heuristic then answers for it.
func (s *Server) ready(c *echo.Context) error {
	switch {
	case s.draining.Load():
		return fault.New(fault.KindBusy, "Berth is shutting down")
	case !s.extender.Synced():
		return errNotListed
	case s.config.Catalog.LoadAll() != nil:
		return send(c, api.Health{Status: "degraded"})
	}
	return send(c, api.Health{Status: "ok"})
}
