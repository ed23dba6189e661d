package serve

import (
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/clusters"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/kube"
	"github.com/berth/berth/serve/kube/drain"
)

// kubernetesName is the scheduler's name in metrics and in the log of decisions.
const kubernetesName = "kubernetes"

// kubernetes answers kube-scheduler's prioritize call.
func (s *Server) kubernetes(grading advisor.Grading) handler {
	return func(c *call) (any, error) {
		if err := c.claimToDecode(); err != nil {
			return nil, err
		}
		args := &c.extenderArgs
		if err := args.Read(c.body.Bytes(), s.config.Limits.Hosts); err != nil {
			s.metrics.Called(kubernetesName, "bad_request")
			return nil, fault.Invalid("the body is not kube-scheduler's ExtenderArgs: %v", err)
		}
		c.scores = args.AppendScores(c.scores[:0], s.gradeNodes(c, args, grading), grading)
		return encoded(c.scores), nil
	}
}

// gradeNodes returns a grade for each node on offer, or nil to abstain.
func (s *Server) gradeNodes(c *call, args *kube.Args, grading advisor.Grading) []advisor.Grade {
	resources, task, why := s.extender.Task(args.Pod)
	if task == nil {
		s.metrics.Called(kubernetesName, why)
		return nil
	}
	request := advisor.PlaceRequest{Tasks: []*cluster.Task{task}, Grading: grading}
	ask := clusters.Ask{Resources: resources, Among: args.Nodes, Shadow: s.extender.Mode == kube.Shadow}
	if grades := s.steer(c, request, ask, s.extender.Destination(args)); grades != nil {
		return grades
	}
	result := s.advise(c, kubernetesName, s.extender.Cluster, request, ask)
	if result == nil {
		return nil
	}
	return result.Grades
}

// steer gives the best grade to the node that a plan chose for a pod, whose place in the offer is destination.
// It returns nil if no plan chose one, or if the pod does not fit there.
func (s *Server) steer(c *call, request advisor.PlaceRequest, ask clusters.Ask, destination int) []advisor.Grade {
	if destination < 0 {
		return nil
	}
	grades := make([]advisor.Grade, len(ask.Among))
	ask.Among = ask.Among[destination : destination+1]
	s.applySettings(&request)
	request.Source = kubernetesName + " (planned)"
	var result *advisor.PlaceResult
	err := contain(func() (err error) {
		result, err = s.placeOn(c, s.extender.Cluster, request, ask)
		return err
	})
	// The usual advice comes next, and it reports any fault.
	if err != nil || result.Placements[0].Status != decide.Placed {
		return nil
	}
	s.metrics.Called(kubernetesName, "advised")
	grades[destination] = advisor.Best
	return grades
}

// planWatched plans for the cluster that Berth watches as berth plan would, but with the run times that it has learned.
func (s *Server) planWatched(
	c *call, by *advisor.Advisor, watched *clusters.Cluster, now cluster.Optional, request advisor.PlanRequest,
) (*advisor.PlanResult, error) {
	if !s.extender.Synced() {
		return nil, errNotListed
	}
	lifetimes, err := watched.Lifetimes(now)
	if err != nil {
		return nil, err
	}
	all, withBudgets := s.extender.Objects()
	options := &drain.Options{Lifetimes: lifetimes, Allow: s.config.Repack.Run.Options.Allow}
	if measure := s.config.Repack.Run.Measure; measure != nil {
		options.Use, err = measure(c.ctx)
	}
	if err != nil {
		return nil, fault.New(fault.KindBusy, "%v", err)
	}
	result, err := drain.Of(all).Plan(c.ctx, by, request, options)
	if err == nil && !withBudgets {
		result.Warnings = append(result.Warnings, "Berth may not list disruption budgets, so the plan may break them")
	}
	return result, err
}

var errNotListed = fault.New(fault.KindBusy, "Berth has not yet listed the nodes and pods of Kubernetes")

// readExpected says which scheduler should be calling, so that an alert can tell if it never has.
func (s *Server) readExpected(set func(value float64, labels ...string)) {
	if s.extender.Watches() {
		set(1, kubernetesName)
	}
}
