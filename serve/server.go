// Package serve is Berth's HTTP service.
package serve

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/mms"
	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/wire"
)

// Config is a server's dependencies and settings.
type Config struct {
	Catalog *models.Catalog
	// Limits bound each request. The zero value means wire.DefaultLimits.
	Limits wire.Limits
	// Log takes faults. Nil means slog.Default. No request body is logged.
	Log *slog.Logger
}

// Server is an http.Handler.
type Server struct {
	*echo.Echo
	config  Config
	advisor *advisor.Advisor
}

// New returns a server with every route.
func New(config Config) *Server {
	if config.Limits == (wire.Limits{}) {
		config.Limits = wire.DefaultLimits
	}
	if config.Log == nil {
		config.Log = slog.Default()
	}
	s := &Server{Echo: echo.New(), config: config, advisor: advisor.New(config.Catalog)}
	s.HTTPErrorHandler = s.sendError
	s.POST("/v1/placements", s.withBody(s.place))
	s.POST("/v1/plans", s.withBody(s.plan))
	s.POST("/v1/capacity", s.withBody(capacity))
	s.GET("/v1/models", func(c echo.Context) error { return send(c, s.advisor.Models()) })
	s.GET("/healthz", func(c echo.Context) error { return send(c, api.Health{Status: "ok"}) })
	s.GET("/readyz", s.ready)
	s.GET("/openapi.json", openAPI)
	return s
}

func (s *Server) place(c echo.Context, decoder *wire.Decoder, body []byte) (any, error) {
	request, err := decoder.Placement(body)
	if err != nil {
		return nil, err
	}
	return s.advisor.Place(c.Request().Context(), request)
}

func (s *Server) plan(c echo.Context, decoder *wire.Decoder, body []byte) (any, error) {
	request, err := decoder.Plan(body)
	if err != nil {
		return nil, err
	}
	return s.advisor.Plan(c.Request().Context(), request)
}

func capacity(_ echo.Context, decoder *wire.Decoder, body []byte) (any, error) {
	request, err := decoder.Capacity(body)
	if err != nil {
		return nil, err
	}
	reply, err := mms.Solve(request)
	if err != nil {
		return nil, fault.Unprocessable("%v", err)
	}
	return reply, nil
}

func openAPI(c echo.Context) error {
	document, err := api.OpenAPI()
	if err != nil {
		return err
	}
	return c.JSONBlob(http.StatusOK, document)
}

// ready stays 200 when a model is broken, since a heuristic then answers for it.
func (s *Server) ready(c echo.Context) error {
	if s.config.Catalog.LoadAll() != nil {
		return send(c, api.Health{Status: "degraded"})
	}
	return send(c, api.Health{Status: "ok"})
}

// Run serves on a listener until ctx ends, and then lets the calls in flight finish.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: 5 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	return errors.Join(server.Shutdown(drain), server.Close())
}
