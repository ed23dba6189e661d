package plan_test

import (
	"fmt"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
	"github.com/berth/berth/env/plan"
)

// spreadFleet is hosts in three zones, with services of ten replicas that must be level over them and are not yet.
func spreadFleet(t *testing.T, size int) *cluster.State {
	const replicas = 10
	random, fleet := clustertest.NewRandom(1), make(hosts, size)
	running := make([][]*cluster.Task, size)
	for service := range size {
		app := fmt.Sprint("app=", service)
		level := &cluster.Constraints{Labels: clustertest.Labels(app), Service: app, Spread: []cluster.Spread{
			{Selector: clustertest.Select(app), TopologyKey: clustertest.Zone, MaxSkew: 1},
		}}
		for i := range replicas {
			h := random.IntN(size)
			running[h] = append(running[h], ruled(task(fmt.Sprint(service, "-", i), 100+int64(service%5)*100), level))
		}
	}
	for i := range fleet {
		fleet[i] = clustertest.InZone(fmt.Sprint(i%3), node(fmt.Sprint(i), running[i]...))
	}
	return clustertest.State(t, "cpu", fleet...)
}

func secondMoves(made *plan.Plan) int {
	moved := map[string]bool{}
	for _, m := range made.Moves {
		moved[m.Task.ID] = true
	}
	return len(made.Moves) - len(moved)
}

func onceOnly() plan.Request {
	request := plan.Request{Limits: usual, Explain: true}
	request.Once = true
	return request
}

func TestFewTasksMoveTwiceAndNoneIfThatIsAsked(t *testing.T) {
	s, planner := spreadFleet(t, 400), plan.Searching(heuristic("mean-headroom"))
	free := planned(t, planner, s, plan.Request{Limits: usual})
	if twice := secondMoves(free); twice == 0 || twice > len(free.Moves)/100 {
		t.Errorf("%d of %d moves are second ones", twice, len(free.Moves))
	}
	once := planned(t, planner, s, onceOnly())
	if secondMoves(once) > 0 || 100*len(once.Freed) < 98*len(free.Freed) {
		t.Errorf("%d second moves free %d hosts of %d", secondMoves(once), len(once.Freed), len(free.Freed))
	}
}

func TestNoPlannerMovesATaskTwiceIfThatIsAsked(t *testing.T) {
	eachPlanner(t, func(t *testing.T, planner plan.Planner) {
		for seed := range uint64(seeds) {
			s := scatter(t, seed)
			made := planned(t, planner, s, onceOnly())
			checkSummary(t, made, s, carryOut(t, s, made))
			if secondMoves(made) > 0 {
				t.Errorf("seed %d: %s", seed, routes(s, made))
			}
		}
	})
}

func TestAPlanThatLosesItsDetourMakesNoMovesForNothing(t *testing.T) {
	// These 50 cores fill five hosts exactly, and the search gets there only by parking tasks on the way.
	var fleet hosts
	for i, cores := range [][2]int64{{2, 5}, {4, 5}, {5, 3}, {4, 3}, {5, 4}, {4, 6}} {
		id := fmt.Sprint(i)
		fleet = append(fleet, node(id, pod(id+"-0", cores[0]), pod(id+"-1", cores[1])))
	}
	s, planner := clustertest.State(t, "cpu", fleet...), plan.Searching(heuristic("mean-headroom"))
	if free := planned(t, planner, s, plan.Request{Limits: usual}); secondMoves(free) == 0 || len(free.Freed) != 1 {
		t.Fatalf("with detours: %s", routes(s, free))
	}
	if once := planned(t, planner, s, onceOnly()); len(once.Moves) > 0 && len(once.Freed) == 0 {
		t.Errorf("%s frees nothing", routes(s, once))
	}
}
