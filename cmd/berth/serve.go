package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/internal/scenarios"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/memory"
	"github.com/berth/berth/serve/nova"
	"github.com/berth/berth/serve/wire"
)

// serveFlags are the settings of the server.
type serveFlags struct {
	modelFlags
	config            serve.Config
	conversion        converterFlags
	repack            repackFlags
	listen, logFormat string
}

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Answer placement requests over HTTP", Args: cobra.NoArgs}
	var s serveFlags
	s.bind(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		s.config.Repack, err = s.repack.config(cmd.Flags(), s.config.Kube.Mode)
		if err := cmp.Or(err, s.checkUsed(cmd.Flags())); err != nil {
			return err
		}
		return s.run(cmd.Context())
	}
	return cmd
}

func (s *serveFlags) checkUsed(f *pflag.FlagSet) error {
	return cmp.Or(
		checkTarget(f, &s.config.Kube.Target),
		s.repack.moving.checkUsed(f),
		needs(f, s.repacks() || s.config.Kube.Given(), "--kubeconfig or --in-cluster", "allow", "prometheus"),
		needs(f, s.repacks(), "--repack or --kube-mode=shadow",
			"move-cost-hours", "headroom", "surge", "ready-timeout"),
		needs(f, s.config.Admission.Scheduler != "", "--admit-to-scheduler", "scheduler-lease"),
	)
}

func (s *serveFlags) bind(f *pflag.FlagSet) {
	c := &s.config
	s.modelFlags.bind(f)
	bindLimits(f, &c.Limits)
	bindAccess(f, &c.Access)
	bindBounds(f, &c.Bounds)
	bindClusters(f, &c.Clusters)
	bindExtender(f, &c.Kube)
	bindRunsFull(f, &c.RunsFull)
	s.conversion.bind(f)
	s.repack.bind(f)
	bindAdmission(f, &c.Admission)
	f.StringVar(&c.Policy, "scheduler-policy", serve.DefaultPolicy,
		"model or baseline that advises Kubernetes, Volcano and Nova")
	f.StringVar(&c.NovaCluster, "nova-cluster", serve.DefaultNovaCluster, "registered cluster that /v1/nova/hosts uses")
	f.Float64Var(&c.NovaMargin, "nova-margin", nova.DefaultMargin,
		"how far below the best of Nova's own weights a host may be and still be advised")
	f.DurationVar(&c.DrainDelay, "drain-delay", 0,
		"how long to go on answering after SIGTERM, while load balancers notice")
	f.StringVar(&s.listen, "listen", "127.0.0.1:8080", "address to listen on")
	f.StringVar(&s.logFormat, "log-format", "text", "text or json")
	f.Int64Var(&c.MemoryTarget, "memory-target", memory.DefaultTarget,
		"bytes of heap to stay within, by refusing what would pass it; GOMEMLIMIT overrides it")
	requirePositive(f, "nova-margin", "memory-target")
}

func bindRunsFull(f *pflag.FlagSet, runsFull *bool) {
	f.BoolVar(runsFull, "runs-full", false, "expect demand to reach the fleet's capacity, so that refusing nothing "+
		"matters more than using few hosts; a request's own runs_full wins")
}

func bindLimits(f *pflag.FlagSet, l *wire.Limits) {
	usual := wire.DefaultLimits
	f.Int64Var(&l.BodyBytes, "max-body-bytes", usual.BodyBytes, "largest request body")
	f.IntVar(&l.Hosts, "max-hosts", usual.Hosts, "most hosts in a request")
	f.IntVar(&l.Tasks, "max-tasks", usual.Tasks, "most tasks to place in a request")
	f.IntVar(&l.RunningTasks, "max-running-tasks", usual.RunningTasks, "most tasks listed on the hosts of a request")
	f.IntVar(&l.Resources, "max-resources", usual.Resources, "most resource names in a request")
	f.Int64Var(&l.Work, "max-work", usual.Work, "most hosts × tasks to place in a request")
}

func bindAccess(f *pflag.FlagSet, a *guard.Access) {
	f.StringVar(&a.Token, "token", "",
		"bearer token that callers must send; prefer the variable or the file, which other users cannot see")
	f.StringVar(&a.TokenFile, "token-file", "", "file that holds that token")
	f.StringVar(&a.AdminToken, "admin-token", "",
		"another bearer token, for changes to models; without it they are off")
	f.StringVar(&a.AdminTokenFile, "admin-token-file", "", "file that holds that token")
	f.StringVar(&a.TLSCert, "tls-cert", "", "PEM certificate to serve HTTPS with; it is read again when it is renewed")
	f.StringVar(&a.TLSKey, "tls-key", "", "its PEM key")
	f.StringVar(&a.ClientCA, "client-ca", "",
		"PEM authority whose client certificates are accepted in place of the token")
	f.BoolVar(&a.AllowUnauthenticated, "allow-unauthenticated", false,
		"listen beyond loopback with no token and no client certificates")
	f.StringSliceVar(&a.AllowedHosts, "allowed-hosts", nil,
		"further names by which an unauthenticated server on loopback may be called")
}

func bindBounds(f *pflag.FlagSet, b *guard.Bounds) {
	usual := guard.DefaultBounds
	f.IntVar(&b.Concurrent, "max-concurrent", usual.Concurrent,
		"most requests worked on at once; of those over 1 MiB, one for each core")
	f.IntVar(&b.Connections, "max-connections", usual.Connections, "most open connections")
	f.Int64Var(&b.BytesInFlight, "max-bytes-in-flight", usual.BytesInFlight,
		"most bytes of request bodies held at once, past the first 64 KiB of each")
	f.DurationVar(&b.QueueTimeout, "queue-timeout", usual.QueueTimeout,
		"how long a request waits for its turn before a 503")
	f.DurationVar(&b.ReadTimeout, "read-timeout", usual.ReadTimeout,
		"how long a caller has to send a request, plus a second for each MiB sent")
	f.DurationVar(&b.WorkTimeout, "work-timeout", usual.WorkTimeout, "how long Berth works on one request")
	requirePositive(f, "max-concurrent", "max-connections", "max-bytes-in-flight",
		"queue-timeout", "read-timeout", "work-timeout")
}

func bindClusters(f *pflag.FlagSet, c *clusters.Config) {
	usual := clusters.Defaults
	f.IntVar(&c.MaxClusters, "max-clusters", usual.MaxClusters, "most clusters kept")
	f.DurationVar(&c.HoldFor, "hold-for", usual.HoldFor, "how long advice holds its room unless it is confirmed")
	f.DurationVar(&c.MaxAge, "max-cluster-age", usual.MaxAge, "how long after its last change a cluster is still used")
	f.DurationVar(&c.MaxUsageAge, "max-usage-age", usual.MaxUsageAge, "how long a host's measured use is still used")
	requirePositive(f, "max-clusters", "hold-for", "max-cluster-age", "max-usage-age")
}

// requirePositive makes flags that are numbers or durations refuse a value at or below 0, wherever it comes from.
func requirePositive(f *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flag := f.Lookup(name)
		flag.Value = positive{flag.Value}
	}
}

type positive struct{ pflag.Value }

// Set implements pflag.Value.
func (p positive) Set(text string) error {
	if err := p.Value.Set(text); err != nil {
		return err
	}
	// The value is one or the other, and what does not parse is 0.
	number, _ := strconv.ParseFloat(p.String(), 64)
	duration, _ := time.ParseDuration(p.String())
	if number > 0 || duration > 0 {
		return nil
	}
	return errors.New("it must be above 0")
}

// repacks reports whether the server plans rounds, for real or in shadow.
func (s *serveFlags) repacks() bool {
	return s.config.Repack.Wanted || s.config.Kube.Mode == kube.Shadow
}

func (s *serveFlags) run(ctx context.Context) (err error) {
	config := s.config
	if config.DrainDelay < 0 {
		return fmt.Errorf("--drain-delay %s is below 0", config.DrainDelay)
	}
	if err := cmp.Or(config.Limits.Check(), startLog(s.logFormat)); err != nil {
		return err
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(config.MemoryTarget)
	}
	config.MemoryTarget = debug.SetMemoryLimit(-1) // which only reads it
	config.Converter, err = s.conversion.converter()
	if err != nil {
		return err
	}
	config.Catalog, err = s.catalog(ctx)
	if err != nil {
		return err
	}
	if err := config.Catalog.LoadAll(); err != nil {
		slog.Error("heuristics will answer for models that did not load", "error", err)
	}
	config.Gate = evaluate.Gate{Scenarios: scenarios.New(), Tolerance: evaluate.GateTolerance, Log: io.Discard}.Judge
	server, err := serve.New(config)
	if err != nil {
		return err
	}
	if s.repacks() {
		spareThreadsForCalls() // only now, since the server has set its bounds by the cores that there really are
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	return server.Run(ctx, listener)
}

// startLog sends Berth's log, and that of the Kubernetes client, to standard error.
func startLog(format string) error {
	switch format {
	case "text":
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	case "json":
		slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil)))
	default:
		return fmt.Errorf("--log-format %q is not text or json", format)
	}
	klog.SetSlogLogger(slog.Default())
	return nil
}

func runtimeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runtime",
		Short: "Fetch ONNX Runtime into the cache if it is not there, and print its path",
		Args:  cobra.NoArgs,
	}
	var library ort.Library
	bindLibrary(cmd.Flags(), &library)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		path, err := library.Cached(cmd.Context())
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), path)
		return err
	}
	return cmd
}
