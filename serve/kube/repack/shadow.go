package repack

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/objects"
)

// shadow is two imagined clusters. Both have the real nodes and pods, and start with the real layout. In one, each
// later pod goes where Berth advises. In the other, every plan is carried out too.
type shadow struct{ advised, repacked layout }

// layout has the node of each pod, by the pod's namespace and name.
type layout map[string]string

// imagine brings both clusters up to date, and adds what they would have saved since the last time.
func (l *Loop) imagine(ctx context.Context) (err error) {
	options := l.Config.Run.Options
	options.Lifetimes, _ = l.extender.Lifetimes() // without them, ages alone are used
	if err := l.Config.Run.Inform(ctx, &options); err != nil {
		return err
	}
	now := scene{Loop: l, options: options}
	now.sort(l.watch.Snapshot())
	actual := now.actualLayout()
	if l.shadow.advised == nil {
		l.shadow = shadow{advised: actual, repacked: actual}
	}
	var moves int
	var faults [3]error
	l.shadow.advised, faults[0] = now.advise(ctx, l.shadow.advised)
	l.shadow.repacked, faults[1] = now.advise(ctx, l.shadow.repacked)
	if l.Windows.open(time.Now()) {
		moves, faults[2] = now.repack(ctx, l.shadow.repacked)
	}
	if err := cmp.Or(faults[:]...); err != nil {
		return err
	}
	return now.report(actual, moves)
}

// scene is the real cluster at one moment.
type scene struct {
	*Loop
	options drain.Options
	// pods is those that hold room and are not daemons, the oldest first. fixed is all that is not such a pod.
	pods  []*objects.Pod
	fixed []objects.Object
	nodes map[string]bool
}

func (s *scene) sort(snapshot drain.Snapshot) {
	s.nodes = map[string]bool{}
	for _, kind := range objects.Kinds {
		for object := range objects.All[objects.Object](snapshot.Inventory, kind) {
			pod, isPod := object.(*objects.Pod)
			if !isPod || pod.Controller.Daemon() {
				s.fixed = append(s.fixed, object)
			} else if snapshot.Node(pod.Node) != nil && !pod.Constraints.Terminating {
				s.pods = append(s.pods, pod)
			}
		}
	}
	for node := range objects.All[*objects.Node](snapshot.Inventory, objects.Nodes) {
		s.nodes[node.Key()] = !node.Leaving()
	}
	slices.SortFunc(s.pods, func(a, b *objects.Pod) int {
		return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.Key(), b.Key()))
	})
}

func (s *scene) actualLayout() layout {
	actual := make(layout, len(s.pods))
	for _, pod := range s.pods {
		actual[pod.QualifiedName()] = pod.Node
	}
	return actual
}

// view returns the cluster with the pods of a layout, each on its node there.
func (s *scene) view(of layout) (*drain.View, error) {
	all := slices.Clone(s.fixed)
	for _, pod := range s.pods {
		switch node := of[pod.QualifiedName()]; node {
		case "":
		case pod.Node:
			all = append(all, pod)
		default:
			elsewhere := *pod
			elsewhere.Node = node
			all = append(all, &elsewhere)
		}
	}
	return drain.Of(all).View(s.options)
}

// advise returns a layout without the pods that have gone, and with the new ones where Berth advises. A pod whose node
// has gone counts as new. One that fits nowhere is left where it really is.
func (s *scene) advise(ctx context.Context, before layout) (layout, error) {
	after := make(layout, len(s.pods))
	var arrivals []*objects.Pod
	for _, pod := range s.pods {
		if node := before[pod.QualifiedName()]; s.nodes[node] {
			after[pod.QualifiedName()] = node
		} else {
			arrivals = append(arrivals, pod)
		}
	}
	if len(arrivals) == 0 {
		return after, nil
	}
	v, err := s.view(after)
	if err != nil {
		return before, err
	}
	for _, pod := range arrivals {
		node, err := v.Admit(ctx, s.Config.Run.Advisor, s.Policy, pod)
		if err != nil {
			return before, err
		}
		after[pod.QualifiedName()] = cmp.Or(node, pod.Node)
	}
	return after, nil
}

// repack carries out a plan on a layout.
func (s *scene) repack(ctx context.Context, on layout) (moves int, err error) {
	v, err := s.view(on)
	if err != nil {
		return 0, err
	}
	plan, err := v.Plan(ctx, s.Config.Run.Advisor, s.Config.Run.Request)
	if err != nil {
		return 0, err
	}
	for _, m := range plan.Moves {
		on[m.Task] = m.To
	}
	return len(plan.Moves), nil
}

// report measures the three layouts. Each cost is taken to have held from the last report until now.
func (s *scene) report(actual layout, moves int) error {
	var bills []drain.Bill
	for _, of := range []layout{actual, s.shadow.advised, s.shadow.repacked} {
		v, err := s.view(of)
		if err != nil {
			return err
		}
		bills = append(bills, v.Bill())
	}
	s.update(func(savings *api.Savings) {
		savings.WithAdvice = carriedOn(savings, savings.WithAdvice, bills[1], 0)
		savings.WithRepacking = carriedOn(savings, savings.WithRepacking, bills[2], moves)
		noteBill(savings, bills[0])
	})
	return nil
}

// carriedOn returns the figures that follow some earlier ones, which may be nil.
func carriedOn(actual *api.Savings, earlier *api.Counterfactual, bill drain.Bill, moves int) *api.Counterfactual {
	next := &api.Counterfactual{NodesInUse: bill.InUse, CostPerHour: bill.PerHour, Moves: moves}
	if earlier != nil {
		next.Moves += earlier.Moves
		next.Saved = earlier.Saved + (actual.CostPerHour-earlier.CostPerHour)*time.Since(actual.Measured).Hours()
	}
	return next
}
