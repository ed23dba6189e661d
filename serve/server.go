// Package serve is Berth's HTTP service.
package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/spf13/pflag"
	"golang.org/x/net/netutil"

	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/wire"
)

// Config is a server's dependencies and settings. Only Catalog is needed.
type Config struct {
	Catalog *models.Catalog
	// Gate judges a model whose activation asks for it. Nil refuses such requests.
	Gate models.Gate
	// Limits bound each request. The zero value means wire.DefaultLimits.
	Limits   wire.Limits
	Access   guard.Access
	Bounds   guard.Bounds
	Clusters clusters.Config
	Kube     kube.Config
	// Policy advises schedulers. Empty means pack.
	Policy string
	// NovaCluster is the registered cluster of the Nova route. Empty means nova.
	NovaCluster string
	// DrainDelay is how long the server goes on answering, not ready, once it is told to stop.
	DrainDelay time.Duration
	// Log takes faults and changes. Nil means slog.Default. No request body or secret is logged.
	Log *slog.Logger
}

// Flags binds the settings.
func (c *Config) Flags(f *pflag.FlagSet) {
	c.Limits.Flags(f)
	c.Access.Flags(f)
	c.Bounds.Flags(f)
	c.Clusters.Flags(f)
	c.Kube.Flags(f)
	f.StringVar(&c.Policy, "scheduler-policy", "pack", "model or baseline that advises Kubernetes, Volcano and Nova")
	f.StringVar(&c.NovaCluster, "nova-cluster", "nova", "registered cluster that /v1/nova/hosts uses")
	f.DurationVar(&c.DrainDelay, "drain-delay", 0, "how long to go on answering after SIGTERM, while load balancers notice")
}

// Server is an http.Handler.
type Server struct {
	*echo.Echo
	config   Config
	metrics  *metrics.Metrics
	load     *guard.Load
	advisor  *advisor.Advisor
	clusters *clusters.Registry
	extender *kube.Extender
	draining atomic.Bool
}

// New returns a server with every route. It contacts nothing until it is run.
func New(config Config) (*Server, error) {
	config.Limits, config.Log = cmp.Or(config.Limits, wire.DefaultLimits), cmp.Or(config.Log, slog.Default())
	config.Policy, config.NovaCluster = cmp.Or(config.Policy, "pack"), cmp.Or(config.NovaCluster, "nova")
	s := &Server{Echo: echo.New(), config: config, metrics: metrics.New(), load: guard.NewLoad(config.Bounds)}
	s.advisor, s.clusters = advisor.New(config.Catalog, s.metrics), clusters.NewRegistry(config.Clusters, config.Limits, s.metrics)
	var err error
	s.extender, err = kube.NewExtender(config.Kube, s.clusters, config.Log)
	if err := cmp.Or(err, config.Limits.Check(), s.advisor.CheckPacks(config.Policy)); err != nil {
		return nil, err
	}
	s.HTTPErrorHandler = s.sendError
	s.route()
	return s, nil
}

// Run serves on a listener until ctx ends, and then lets the calls in flight finish.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	if err := s.config.Access.Prepare(listener.Addr()); err != nil {
		return err
	}
	secure, err := s.config.Access.TLS()
	if err != nil {
		return err
	}
	if listener = netutil.LimitListener(listener, s.load.Connections); secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{Handler: s, ReadTimeout: s.load.ReadTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
		WriteTimeout: 2*time.Minute + s.load.WorkTimeout, ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn)}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go s.config.Catalog.Run(background)
	go s.extender.Run(background)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	s.config.Log.Info("listening", "address", listener.Addr().String(), "tls", secure != nil)
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.draining.Store(true)
	s.config.Log.Info("draining")
	time.Sleep(s.config.DrainDelay)
	drain, cancel := context.WithTimeout(background, s.load.WorkTimeout)
	defer cancel()
	return errors.Join(server.Shutdown(drain), server.Close())
}
