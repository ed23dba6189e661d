package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/fault"
)

func decode(body string) (*Placement, error) {
	return (&Decoder{Limits: DefaultLimits}).Placement([]byte(body))
}

func mustDecode(t *testing.T, body string) *Placement {
	t.Helper()
	request, err := decode(body)
	if err != nil {
		t.Fatal(err)
	}
	return request
}

// withHost is a request whose one host has some fields besides its ID.
func withHost(fields string) string { return `{"tasks":[],"hosts":[{"id":"a",` + fields + `}]}` }

// withTask is a request whose one task has some fields besides those that it needs.
func withTask(fields string) string {
	return `{"hosts":[],"tasks":[{"id":"t","request":{},"workload":"w",` + fields + `}]}`
}

// repeat joins n copies of a format, each given its number.
func repeat(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func checkRefused(t *testing.T, body string, kind fault.Kind, want string) {
	t.Helper()
	if _, err := decode(body); fault.KindOf(err) != kind || !strings.Contains(err.Error(), want) {
		t.Errorf("%.200s:\n got %v\nwant %s", body, err, want)
	}
}

func TestDecodingAllocatesNothingForEachHost(t *testing.T) {
	hosts := repeat(1000, `{"id":"h%d","capacity":{"cpu":64,"memory":"256Gi"},"labels":{"zone":"a"},
		"power":{"idle_watts":1,"max_watts":2},
		"tasks":[{"id":"t%[1]d","request":{"cpu":"500m"},"duration_seconds":60.5,"usage_history":[1,2]}]}`)
	body, d := []byte(`{"tasks":[],"hosts":[`+hosts+`]}`), Decoder{Limits: DefaultLimits}
	allocations := testing.AllocsPerRun(5, func() {
		if _, err := d.Placement(body); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 30 {
		t.Errorf("%v allocations for 1,000 hosts", allocations)
	}
}

func TestLoadThatNoTaskAccountsFor(t *testing.T) {
	const task = `"tasks":[{"id":"t","request":{"cpu":2}}]`
	const onCard = `"tasks":[{"id":"t","request":{"gpu":0.75},"cards":[0]}]`
	for name, test := range map[string]struct {
		fields string
		// unlisted is of CPU and of GPU, and cards the use of each.
		unlisted, cards []int64
	}{
		"used is left out": {task, []int64{0, 0}, nil},
		"5 - 2":            {`"used":{"cpu":5},` + task, []int64{3000, 0}, nil},
		"5 - 2 - 1 online": {
			`"used":{"cpu":5},"online_forecast":{"step_seconds":1,"use":[{"cpu":1}]},` + task, []int64{2000, 0}, nil,
		},
		"what is assumed is not in used": {
			`"used":{"cpu":5},"tasks":[{"id":"t","request":{"cpu":2},"assumed":{"cpu":1}}]`, []int64{3000, 0}, nil,
		},
		"1 + 0.5 on cards, less 0.75": {`"cards":[1,0.5],` + onCard, []int64{0, 750}, []int64{1000, 500}},
		"a task overfills its card":   {`"cards":[1.25,0],` + onCard, []int64{0, 500}, []int64{1250, 0}},
		"what is held counts": {
			`"used":{"cpu":1},"cards":[0,0],"held":{"cpu":2,"gpu":1},"held_cards":[0,1]`,
			[]int64{3000, 1000}, []int64{0, 1000},
		},
	} {
		s := mustDecode(t, withHost(`"capacity":{"cpu":8,"gpu":2},`+test.fields)).State
		unlisted := []int64{s.Host(0).Unlisted.At(0), s.Host(0).Unlisted.At(1)}
		if !slices.Equal(unlisted, test.unlisted) || !slices.Equal(s.CardUse(0), test.cards) {
			t.Errorf("%s: got %v and the cards %v", name, unlisted, s.CardUse(0))
		}
	}
}

func TestCardsMustAgreeWithTheRestOfTheHost(t *testing.T) {
	for fields, want := range map[string]string{
		`"cards":[0]`:                      `hosts[0].cards: host "a" lists 1, so capacity.gpu must be 1`,
		`"cards":[0,50]`:                   "hosts[0].cards[1]: 50 is more than the whole of a card",
		`"cards":[0,0.5],"used":{"gpu":1}`: "add up to 0.5, and it uses 1 gpu",
		`"cards":[0,0],"tasks":[{"id":"t","request":{},"cards":[2]}]`: `"t" holds the cards [2], and host "a" has 2`,
	} {
		checkRefused(t, withHost(`"capacity":{"gpu":2},`+fields), fault.KindInvalid, want)
	}
}

func TestWhatIsAssumedIsAddedToOneTaskAlone(t *testing.T) {
	tasks := mustDecode(t, `{"hosts":[],"tasks":[
		{"id":"t","request":{"cpu":1},"assumed":{"cpu":"100m"}},{"id":"u","request":{"cpu":1}}]}`).Tasks
	if got := fmt.Sprint(tasks[0].Request, tasks[0].Assumed, tasks[1].Request); got != "[1100] [100] [1000]" {
		t.Errorf("got %s", got)
	}
}

func TestAChangeKeepsItsOrderAndIgnoresWhatIsHeld(t *testing.T) {
	d := Decoder{Limits: DefaultLimits}
	change, err := d.Change([]byte(`{"hosts":[{"id":"b","capacity":{},"held":{"cpu":4}},{"id":"a","capacity":{}}],
		"started":[{"task":{"id":"t","request":{"gpu":1},"cards":[1]},"host":"a"}],"ended":["x"]}`))
	if err != nil {
		t.Fatal(err)
	}
	first, started := change.Hosts[0], change.Started[0]
	got := fmt.Sprintln(change.Resources, first.ID, first.Unlisted, started.Host, started.Request, started.Cards.List())
	if got != "[cpu gpu] b [] a [0 1000] [1]\n" {
		t.Errorf("got %s", got)
	}
	for body, want := range map[string]string{
		`{"hosts":[],"ended":[]}`: `ended: unknown field "ended"; the fields here are hosts, now_seconds`,
		`{"hosts":[{"id":"a","capacity":{}},{"id":"a","capacity":{}}]}`: `hosts[1].id: "a" is repeated`,
	} {
		if _, err := d.Registration([]byte(body)); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAPlanReplyHasNoNullAndNoNoise(t *testing.T) {
	text, err := json.Marshal(PlanReply(&advisor.PlanResult{WattsSaved: -0.01, Saving: 0.30000000000000004}))
	const want = `{"policy":{"name":"","kind":""},"moves":[],"freed_hosts":[],"started_hosts":[],"added_hosts":[],` +
		`"idle_hosts":[],"overloaded_hosts":[],"watts_saved":0,"saving_per_hour":0.3,"saving_bound_per_hour":0,` +
		`"cost_basis":"","kept_hosts":[]}`
	if err != nil || string(text) != want {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestAPlansMoveCost(t *testing.T) {
	for value, want := range map[string]string{
		"null": "0",
		"0.25": "0.25",
		"-1":   "move_cost_hours: -1 is not from 0 to 1e+06",
		"1e7":  "move_cost_hours: 1e7 is not from 0 to 1e+06",
	} {
		request, err := (&Decoder{Limits: DefaultLimits}).Plan([]byte(`{"hosts":[],"move_cost_hours":` + value + `}`))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(request.Limits.MoveCostHours)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", value, got, want)
		}
	}
}

func TestAChangeHasNoMoreMovesThanTheLimitOfRunningTasks(t *testing.T) {
	d := &Decoder{Limits: DefaultLimits}
	d.Limits.RunningTasks = 2
	for moves, refused := range map[int]bool{2: false, 3: true} {
		_, err := d.Change([]byte(`{"moved":[` + repeat(moves, `{"task":"t%d","to":"a"}`) + `]}`))
		if refused != strings.Contains(fmt.Sprint(err), "max-running-tasks") || refused != (err != nil) {
			t.Errorf("%d moves: got %v", moves, err)
		}
	}
}

func addSeeds(f *testing.F) {
	paths, _ := filepath.Glob("../../examples/*.json")
	for _, path := range paths {
		body, _ := os.ReadFile(path)
		f.Add(body)
	}
	for _, text := range []string{
		`{"hosts":[],"tasks":[]} "`,
		`{"hosts":[],"tasks":[],}`,
		`{"cluster":"c","tasks":[],"now_seconds":1.8e9,"runs_full":true}`,
		`{"hosts":[,],"tasks":[]}`,
		"{\"hosts\":[],\"tasks\":[]}\x00",
		`{"hosts" : [{"id":"\u00e9\n","capacity":{"a\\":1.5e1, "b":0.0015,"c":01},"labels":{"k":"v"},
			"unschedulable":true,"used":null}],"tasks":[]}`,
		withHost(`"capacity":{"gpu":2},"cards":[1,0.5],"taints":[{"key":"k","effect":"NoSchedule"}],"daemons":[{}],
			"tasks":[{"id":"t","request":{"gpu":1},"cards":[0],"assumed":{"cpu":1},"host_selector":{"k":"v"},
			"constraints":{"service":"s","host_ports":[{"port":1}],"tolerations":[{"key":"k"}],
			"host_affinity":{"required":[{"match_expressions":[{"key":"k","operator":"In","values":["a"]}]}]},
			"topology_spread":[{"label_selector":{"match_labels":{"a":"b"}},"topology_key":"k","max_skew":1}]}}]`),
	} {
		f.Add([]byte(text))
	}
}

// checkCapacities compares a state's capacities with those that encoding/json reads.
func checkCapacities(t *testing.T, s *cluster.State, hosts []api.Host) {
	for _, h := range hosts {
		at := s.Find(h.ID)
		for name, quantity := range h.Capacity {
			want, _, _ := cluster.ParseAmount([]byte(quantity))
			if r := slices.Index(s.Resources, name); at == cluster.NoHost || r < 0 || s.Host(at).Capacity[r] != want {
				t.Fatalf("encoding/json reads %s of %q on %q", quantity, name, h.ID)
			}
		}
	}
}

func encode(s *cluster.State) string {
	text, _ := json.Marshal(api.PlacementRequest{Hosts: Hosts(s), Tasks: []api.Task{}})
	return string(text)
}

// A body is refused as the caller's fault, or else it is JSON and its state survives being written and read.
func FuzzPlacement(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := decode(string(body))
		if err != nil {
			if fault.KindOf(err) == fault.None {
				t.Fatalf("refused with %v", err)
			}
			return
		}
		body = bytes.TrimPrefix(body, []byte("\uFEFF"))
		if !json.Valid(body) {
			t.Fatal("accepted what is not JSON")
		}
		var standard api.PlacementRequest
		_ = json.Unmarshal(body, &standard) // it refuses a whole number that is written as 1.0
		checkCapacities(t, request.State, standard.Hosts)
		if bytes.Contains(body, []byte("held")) { // which may overfill a card
			return
		}
		first := encode(request.State)
		if second := encode(mustDecode(t, first).State); first != second {
			t.Fatalf("%s became %s", first, second)
		}
	})
}
