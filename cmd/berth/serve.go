package main

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/berth/berth/env/scenario/all"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/serve"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Answer placement requests over HTTP", Args: cobra.NoArgs}
	f := cmd.Flags()
	var source modelFlags
	var config serve.Config
	source.bind(f)
	config.Flags(f)
	listen := f.String("listen", "127.0.0.1:8080", "address to listen on")
	logFormat := f.String("log-format", "text", "text or json")
	memory := f.Int64("memory-target", 640<<20, "bytes of heap near which garbage is collected more often; GOMEMLIMIT overrides it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx := cmd.Context()
		handler := map[string]slog.Handler{"text": slog.NewTextHandler(os.Stderr, nil), "json": slog.NewJSONHandler(os.Stderr, nil)}[*logFormat]
		if handler == nil {
			return fmt.Errorf("--log-format %q is not text or json", *logFormat)
		}
		slog.SetDefault(slog.New(handler))
		klog.SetSlogLogger(slog.Default())
		if os.Getenv("GOMEMLIMIT") == "" {
			debug.SetMemoryLimit(*memory)
		}
		if config.Catalog, err = source.catalog(ctx); err != nil {
			return err
		}
		if err := config.Catalog.LoadAll(); err != nil {
			slog.Error("heuristics will answer for models that did not load", "error", err)
		}
		config.Gate = evaluate.Gate{Scenarios: all.New(), Tolerance: evaluate.GateTolerance, Log: io.Discard}.Judge
		server, err := serve.New(config)
		if err != nil {
			return err
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *listen)
		if err != nil {
			return err
		}
		defer listener.Close()
		return server.Run(ctx, listener)
	}
	return cmd
}

func runtimeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runtime", Short: "Fetch ONNX Runtime into the cache if it is not there, and print its path", Args: cobra.NoArgs}
	var library ort.Library
	bindLibrary(cmd.Flags(), &library)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		path, err := library.Cached(cmd.Context())
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), path)
		}
		return err
	}
	return cmd
}
