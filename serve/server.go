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

	"github.com/labstack/echo/v5"
	"golang.org/x/net/netutil"

	"github.com/berth/berth/models"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/kube/repack"
	"github.com/berth/berth/serve/memory"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/nova"
	"github.com/berth/berth/serve/wire"
)

// Config is a server's dependencies and settings. Only Catalog is needed.
type Config struct {
	Catalog *models.Catalog
	// Gate judges a model whose activation asks for it. Nil refuses such requests.
	Gate models.Gate
	// Limits bound each request. The zero value means wire.DefaultLimits.
	Limits    wire.Limits
	Access    guard.Access
	Bounds    guard.Bounds
	Clusters  clusters.Config
	Kube      kube.Config
	Repack    repack.Config
	Admission kube.AdmissionConfig
	// Converter has the spread floor of pods, and the price list for all hosts. Nil means the default floor.
	Converter *objects.Converter
	// Policy advises schedulers. Empty means pack.
	Policy string
	// RunsFull says that demand is expected to reach the fleet's capacity. It holds for the schedulers, and for
	// placement requests that do not say.
	RunsFull bool
	// NovaCluster is the registered cluster of the Nova route. Empty means nova.
	NovaCluster string
	// NovaMargin is how far below the best a host's weight from Nova may be. Zero means nova.DefaultMargin.
	NovaMargin float64
	// MemoryTarget is the size of heap to stay within. Zero means memory.DefaultTarget.
	MemoryTarget int64
	// DrainDelay is how long the server goes on answering, not ready, once it is told to stop.
	DrainDelay time.Duration
	// Log takes faults and changes. Nil means slog.Default. No request body or secret is logged.
	Log *slog.Logger
}

// The defaults of a Config.
const (
	DefaultPolicy      = "pack"
	DefaultNovaCluster = "nova"
)

// Server is an http.Handler.
type Server struct {
	*echo.Echo
	config  Config
	metrics *metrics.Metrics
	load    *guard.Load
	memory  *memory.Budget
	advisor *advisor.Advisor
	// quiet answers what is only imagined, which stays out of the log of decisions and out of their metrics.
	quiet     *advisor.Advisor
	clusters  *clusters.Registry
	extender  *kube.Extender
	admission *kube.Admission
	// loop is nil unless the server repacks, or is in shadow mode.
	loop     *repack.Loop
	draining atomic.Bool
}

// New returns a server with every route. It contacts nothing until it is run.
func New(config Config) (*Server, error) {
	config.Limits = cmp.Or(config.Limits, wire.DefaultLimits)
	config.Log = cmp.Or(config.Log, slog.Default())
	config.Policy = cmp.Or(config.Policy, DefaultPolicy)
	config.NovaCluster = cmp.Or(config.NovaCluster, DefaultNovaCluster)
	config.NovaMargin = cmp.Or(config.NovaMargin, nova.DefaultMargin)
	config.Converter = cmp.Or(config.Converter, new(objects.Converter))
	config.Clusters.Memory = memory.NewBudget(cmp.Or(config.MemoryTarget, memory.DefaultTarget))
	m := metrics.New()
	s := &Server{
		Echo:     echo.New(),
		config:   config,
		metrics:  m,
		load:     guard.NewLoad(config.Bounds),
		memory:   config.Clusters.Memory,
		advisor:  advisor.New(config.Catalog, m),
		quiet:    advisor.New(config.Catalog, metrics.New()),
		clusters: clusters.NewRegistry(config.Clusters, config.Limits, m),
	}
	extender, err := kube.NewExtender(config.Kube, config.Converter, s.clusters, config.Log)
	if err := cmp.Or(err, config.Limits.Check(), s.advisor.CheckPacks(config.Policy)); err != nil {
		return nil, err
	}
	s.extender = extender
	if err := s.addKubernetesWork(); err != nil {
		return nil, err
	}
	s.Logger = config.Log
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
	listener = netutil.LimitListener(listener, s.load.Connections)
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	server := &http.Server{
		Handler:        s,
		ReadTimeout:    s.load.ReadTimeout,
		WriteTimeout:   2*time.Minute + s.load.WorkTimeout,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 32 << 10,
		ErrorLog:       slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go s.config.Catalog.Run(background)
	go s.extender.Run(background)
	go s.admission.Run(background)
	defer s.startLoop(ctx)() // it ends before the watch does, since it must leave the nodes tidy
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
