package serve

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/labstack/echo/v5"

	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/guard"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/repack"
)

// addKubernetesWork prepares what the server does to a watched cluster besides advice.
func (s *Server) addKubernetesWork() (err error) {
	s.admission, err = kube.NewAdmission(s.config.Admission, s.extender.Client)
	config, shadow := s.config.Repack, s.extender.Mode == kube.Shadow
	switch {
	case err != nil:
		return err
	case config.Wanted && !s.extender.Watches():
		return errors.New("--repack needs a cluster, as --kubeconfig or --in-cluster")
	case !s.extender.Watches() || !config.Wanted && !shadow:
		return nil
	}
	config.Policy = s.config.Policy
	config.Run.Log = s.config.Log
	config.Run.Advisor = s.advisor
	config.Run.Request.Kept = s.extender.Cluster
	if shadow {
		config.Run.Advisor = s.quiet
	}
	s.loop = repack.New(config, s.extender)
	s.metrics.MustRegister(s.loop)
	return nil
}

// startLoop runs the loop, if there is one, until ctx ends. It returns a function that ends it and waits for it.
func (s *Server) startLoop(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if s.loop != nil {
			s.loop.Run(ctx)
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}

func (s *Server) savings(c *echo.Context) error {
	if s.loop == nil {
		return fault.NotFound("this server watches no cluster with --repack or --kube-mode=shadow")
	}
	return send(c, s.loop.Savings())
}

// admissionLevel opens the webhook to anyone once it is on. The API server has no credentials, and no reply
// has a secret.
func (s *Server) admissionLevel() guard.Level {
	if s.config.Admission.Scheduler == "" {
		return guard.Caller
	}
	return guard.Public
}

// admit answers the API server's admission call. Anyone may make it, so it takes no turn and holds little memory.
func (s *Server) admit(c *echo.Context) error {
	const mostBytes = 3 << 20 // the API server's own limit on an object
	if s.config.Admission.Scheduler == "" {
		return fault.NotFound("this server was not given --admit-to-scheduler")
	}
	meter := s.load.Meter(c.Response(), c.Request())
	defer meter.Release()
	reply, err := s.admission.Review(http.MaxBytesReader(c.Response(), io.NopCloser(&meter), mostBytes))
	if err != nil {
		return fault.Invalid("the body is not an AdmissionReview of a pod: %v", err)
	}
	return send(c, reply)
}
