package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/serve/kube/objects"
)

const (
	// headStart is the time that the extender's watch is given to see the steering, before the eviction.
	headStart = 100 * time.Millisecond
	// steeringMargin is added to the life of the steering, for a server whose clock is ahead.
	steeringMargin = time.Minute
	// retryEvery is the pause after a disruption budget has refused an eviction.
	retryEvery = 500 * time.Millisecond
)

// advance takes a move one stage further, if it can go.
func (r *round) advance(ctx context.Context, m *move) error {
	switch {
	case m.abandoned:
		return r.withdraw(ctx, m)
	case m.stage == admitted:
		return r.steer(ctx, m)
	case m.stage == steered:
		return r.checkAndEvict(ctx, m)
	case m.stage >= evicted && !m.finished():
		return r.followReplacement(ctx, m)
	}
	return nil
}

// withdraw puts a move whose pod has not been evicted back among those that wait.
func (r *round) withdraw(ctx context.Context, m *move) error {
	if m.stage == steered {
		if err := r.cordons.expect(ctx, m.to, objects.Arrival{}); err != nil {
			return err
		}
	}
	m.stage = waiting
	return nil
}

// steer tells a move's target to expect the replacement, once nothing holds the move up.
func (r *round) steer(ctx context.Context, m *move) error {
	if m.first != nil && m.first.replacement != nil {
		m.pod = m.first.replacement
	}
	if obstacle := r.obstacle(m); obstacle != nil {
		return r.waitFor(m, obstacle)
	}
	m.stage = steered // first, since a call that seems to fail may have worked
	until := time.Now().Add(r.Timeout + steeringMargin)
	err := r.cordons.expect(ctx, m.to, objects.Arrival{Controller: m.maker(), Until: until})
	m.notBefore = time.Now().Add(headStart)
	return err
}

// obstacle returns what a move has to wait for, or nil.
func (r *round) obstacle(m *move) error {
	if !r.view.current() {
		return errors.New("the watch of the cluster is not connected")
	}
	for key, sibling := range r.view.replicas[m.service] {
		// The extender would take this pod for the replacement.
		if r.view.unboundFor(key) > 0 && !r.view.stuck(key) {
			return fmt.Errorf("pod %s of the same controller has no node", sibling.Name)
		}
	}
	for budget := range objects.All[*objects.Budget](r.view.Inventory, objects.Budgets) {
		if budget.Allowed <= 0 && !m.pod.Unready() && !m.surges && slices.Contains(m.budgets, budget.Key()) {
			return fmt.Errorf("the disruption budget %s allows no eviction", budget.Key())
		}
	}
	return nil
}

// waitFor returns an error if a move has waited too long for an obstacle to clear.
func (r *round) waitFor(m *move, obstacle error) error {
	if time.Now().Before(m.deadline) {
		return nil
	}
	return fmt.Errorf("after %s, %w", r.Timeout, obstacle)
}

// checkAndEvict evicts a move's pod, if the move is still right for the cluster as it is now.
func (r *round) checkAndEvict(ctx context.Context, m *move) error {
	if time.Now().Before(m.notBefore) {
		return nil
	}
	r.view.catchUp()
	if obstacle := r.obstacle(m); obstacle != nil {
		return r.waitFor(m, obstacle)
	}
	objection, err := r.check(m)
	if err != nil {
		return err
	}
	if objection != "" {
		return r.giveWay(ctx, m, objection)
	}
	m.siblings = maps.Clone(r.view.replicas[m.service])
	if m.surges {
		return r.surge(ctx, m)
	}
	err = r.evict(ctx, m.pod)
	switch {
	case apierrors.IsTooManyRequests(err):
		m.notBefore = time.Now().Add(retryEvery)
		return r.waitFor(m, fmt.Errorf("the eviction was refused: %w", err))
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return r.giveWay(ctx, m, "the pod has gone")
	case err != nil:
		return fmt.Errorf("the eviction was refused: %w", err)
	}
	r.spent = append(r.spent, m.budgets...)
	r.begin(ctx, m, reasonEvicted)
	return nil
}

// begin records that a move can no longer be taken back.
func (r *round) begin(ctx context.Context, m *move, reason string) {
	m.stage = evicted
	m.deadline = time.Now().Add(r.Timeout)
	m.goneAt = time.Now()
	r.outcome.Evicted++
	r.events.onPod(ctx, m.pod, reason, "to move from "+m.from+" to "+m.to)
}

// giveWay deals with a move that has failed its check. One that has overtaken others may only need them to end first.
func (r *round) giveWay(ctx context.Context, m *move, objection string) error {
	earlier := r.moves[:slices.Index(r.moves, m)]
	if slices.ContainsFunc(earlier, func(other *move) bool { return !other.finished() }) {
		m.inTurn = true
		return r.withdraw(ctx, m)
	}
	if r.surprise == "" {
		r.failedChecks[m.service]++
	}
	r.abandonAll("pod " + m.pod.QualifiedName() + " cannot move as planned: " + objection)
	return r.withdraw(ctx, m)
}

func (r *round) evict(ctx context.Context, pod *objects.Pod) error {
	body, err := json.Marshal(&policyv1.Eviction{
		TypeMeta:      metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta:    metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace()},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	})
	if err != nil {
		return err
	}
	request := r.Client.Core.Post().Namespace(pod.Namespace()).Resource("pods").Name(pod.Name).SubResource("eviction")
	return request.MaxRetries(0).Timeout(callPatience).Body(body).Do(ctx).Error()
}
