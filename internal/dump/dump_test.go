package dump

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/rules"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/internal/evaluate"
	"github.com/berth/berth/tests/playtest"
)

// freeCPU has one column. It describes only the hosts that have less than 10 free.
var freeCPU = &feature.Schema{
	Columns: []string{"free"},
	Shortlist: func(in *feature.Input) []cluster.Action {
		return slices.DeleteFunc(in.Actions, func(a cluster.Action) bool { return in.State.Free(a.Host)[0] >= 10 })
	},
	Fill: func(m *feature.Matrix, in *feature.Input) {
		for i, a := range in.Actions {
			m.Data[i] = float32(in.State.Free(a.Host)[0])
		}
	},
}

// threeTasks places tasks of 1, 4 and 1 on hosts of 2, 4, 4 and 10. The reward for each is its size.
type threeTasks struct{}

func (threeTasks) Play(ctx context.Context, policy decide.Policy, options scenario.Options) (*scenario.Result, error) {
	var hosts []cluster.Host
	for i, cpu := range []int64{2, 4, 4, 10} {
		hosts = append(hosts, cluster.Host{ID: strconv.Itoa(i), Offer: cluster.Offer{Capacity: cluster.Vector{cpu}}})
	}
	s, err := cluster.NewState([]string{"cpu"}, hosts)
	if err != nil {
		return nil, err
	}
	tasks := []*cluster.Task{{Request: cluster.Vector{1}}, {Request: cluster.Vector{4}}, {Request: cluster.Vector{1}}}
	placer := decide.Placer{Rules: rules.Pack.Placing, Policy: policy}
	return nil, placer.Round(ctx, s, tasks, func(o decide.Outcome) bool {
		s.Apply(cluster.Start{Task: o.Task, Host: o.Host})
		options.Pay(float64(o.Task.Request[0]))
		return true
	})
}

// roomiest scores a host by what is free on it. It would tell identical hosts apart.
type roomiest struct{}

func (roomiest) Name() string     { return "roomiest" }
func (roomiest) Positional() bool { return true }

func (roomiest) Score(_ context.Context, d *decide.Decision, scores []float32) error {
	for i, a := range d.Actions {
		scores[i] = float32(d.State.Free(a.Host)[0]) / 10
	}
	return nil
}

func TestRowsByHand(t *testing.T) {
	var out strings.Builder
	err := Write(t.Context(), &out, Request{
		Rules:     &rules.Set{Schemas: []*feature.Schema{freeCPU}},
		Source:    func(uint64) (scenario.Episode, error) { return threeTasks{}, nil },
		Policy:    evaluate.Policy{New: func(uint64) decide.Policy { return roomiest{} }},
		FirstSeed: 7,
		Seeds:     2,
	})
	// The first task sees one of the two equal hosts, and not the largest. The second has no choice, so its reward of
	// 4 goes to the first.
	const episode = "N,0,0,0.2,5,2\n" + "N,0,1,0.4,5,4\n" + "N,1,0,0.2,1,2\n" + "N,1,1,0.3,1,3\n"
	want := "episode,decision,chosen,score,reward,free\n" +
		strings.ReplaceAll(episode, "N", "7") + strings.ReplaceAll(episode, "N", "8")
	if err != nil || out.String() != want {
		t.Errorf("got %v and\n%swant\n%s", err, &out, want)
	}
}

func TestAPolicysOwnShortlistIsKept(t *testing.T) {
	// First-fit neither ranks tasks nor waits, although the scenario offers both.
	w := &writer{Policy: playtest.Baseline(t, "colocate", "first-fit"), schema: new(feature.Schema)}
	for want, verbs := range [][]cluster.Verb{0: {cluster.Next, cluster.Next}, 1: {cluster.Place, cluster.Wait}} {
		in := &feature.Input{Actions: []cluster.Action{{Verb: verbs[0]}, {Verb: verbs[1]}}}
		if got := w.Shortlist(in); len(got) != want {
			t.Errorf("of the verbs %v, it kept %v", verbs, got)
		}
	}
}

func TestAPolicyThatAssignsEveryTaskAtOnceIsRefused(t *testing.T) {
	genetic, err := evaluate.Finder{}.Find(t.Context(), "consolidate", "genetic")
	if err != nil {
		t.Fatal(err)
	}
	err = Write(t.Context(), io.Discard, Request{Rules: rules.Consolidate, Policy: genetic, Seeds: 1})
	playtest.Refused(t, err, `policy "genetic" gives every task a host at once`)
}
