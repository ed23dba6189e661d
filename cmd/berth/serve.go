package main

import (
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/berth/berth/models"
	"github.com/berth/berth/models/ort"
	"github.com/berth/berth/serve"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "serve", Short: "Answer placement requests over HTTP", Args: cobra.NoArgs}
	f := cmd.Flags()
	var source modelFlags
	var config serve.Config
	source.bind(f)
	config.Limits.Flags(f)
	listen := f.String("listen", "127.0.0.1:8080", "address to listen on")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		ctx := cmd.Context()
		if err := config.Limits.Check(); err != nil {
			return err
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", *listen)
		if err != nil {
			return err
		}
		defer listener.Close()
		if config.Catalog, err = models.NewCatalog(ctx, source.library, source.dir); err != nil {
			return err
		}
		if err := config.Catalog.LoadAll(); err != nil {
			slog.Error("heuristics will answer for models that did not load", "error", err)
		}
		slog.Info("listening", "address", listener.Addr().String(), "onnxruntime", ort.Version())
		return serve.New(config).Run(ctx, listener)
	}
	return cmd
}

func runtimeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "runtime", Short: "Fetch ONNX Runtime into the cache if it is not there, and print its path", Args: cobra.NoArgs}
	var library ort.Library
	library.Flags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		path, err := library.Cached(cmd.Context())
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), path)
		}
		return err
	}
	return cmd
}
