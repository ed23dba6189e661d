package feature

import (
	"math"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cluster/clustertest"
)

func TestPackV1(t *testing.T) {
	running := clustertest.Lasting("", 256, 4, 8)
	running.Born = cluster.Some(-16)
	s := newState(t, "cpu memory", host("a", vector{16, 16}, running), host("b", vector{16, 16}))
	e := encode(t, PackV1, placing(s, clustertest.Lasting("", 1024, 2, 4)))
	// With the task, 6 of cpu and 12 of memory are in use. So cpu weighs (1/2)⁴, and the weights are 1/17 and 16/17.
	both := values{
		"efficiency": 1, "scarce_capacity": 1, "end_known": 1, "age_known": 1,
		"task_share_root": sqrt((0.125 + 16*0.25) / 17),
	}
	e.is(0, both, values{ // the shares left go from 0.75 and 0.5 to 0.625 and 0.25
		"left_mean":          0.4375,
		"left_weighted_root": sqrt((0.625 + 16*0.25) / 17),
		"left_min":           0.25,
		"newly_uneven":       24 * 4 * (0.1875*0.1875 - 0.125*0.125),
		"log_until_empty":    8.0 / 8,
		"outlasts_host":      sqrt((10 - 8) / 2),
		"log_extension":      9.5 / 8, // 768 s
		"log_oldest_age":     4.0 / 8,
	})
	e.is(1, both, values{ // 0.875 and 0.75 are left, and the host counts as ending in a second
		"opens_host":         32,
		"opened_size":        2,
		"order":              1,
		"left_mean":          0.8125,
		"left_weighted_root": sqrt((0.875 + 16*0.75) / 17),
		"left_min":           0.75,
		"outlasts_host":      sqrt(10 / 2),
		"log_extension":      (9 + 511.0/512) / 8, // 1023 s
	})
}

func TestPackV1WithLoadOfUnknownEnd(t *testing.T) {
	untimed := &cluster.Task{Request: vector{1}, Born: cluster.Some(-16)}
	s := newState(t, "cpu",
		host("a", vector{9}, task("", 1)), host("b", vector{9}, untimed, clustertest.Lasting("", 1024, 1)))
	guessed := &cluster.Task{Request: vector{1}, Lifetime: cluster.Lifetime{Seconds: 64, Source: cluster.Learned}}
	e := encode(t, PackV1, placing(s, guessed))
	e.has(0, values{"end_known": 0, "age_known": 0, "outlasts_host": 0, "outlasts_age": 0, "order": 0})
	e.has(1, values{
		"end_known": 0.5, "outlasted_by_host": sqrt((10 - 6) / 2),
		"untimed_age": 4.0 / 8, "outlasts_age": (6 - 4) / 4.0,
		"order": 0.5, "untimed_order": 0.5,
	})
}

func TestPackV1MeasuresStrandedMemory(t *testing.T) {
	s := newState(t, "cpu memory",
		host("a", vector{16, 16}, task("", 12, 4)), host("b", vector{16, 16}, task("", 2, 14)))
	// The mix is 16 of cpu to 20 of memory. The first host's 4 of cpu support 5 of its 12 of memory, and then 2 support
	// 2.5 of 10. The fleet is 62.5% full, which is 0.3 of the way to tight.
	encode(t, PackV1, placing(s, task("", 2, 2))).has(0, values{
		"stranded": 2 * 7.5 / 16, "newly_stranded": 8 * 0.5 / 16, "tight_stranded": 16 * 0.3 * 0.5 / 16,
	})
}

func TestPackV1SparesLargeGPUHosts(t *testing.T) {
	s := newState(t, "cpu gpu",
		host("a", vector{80, 8}, task("", 1, 6)), host("b", vector{40, 4}),
		host("c", vector{40, 4}), host("d", vector{80, 8}))
	e := encode(t, PackV1, placing(s, task("", 1, 0)))
	e.has(0, values{"unasked": 2.0 / 8, "newly_uneven": 0})
	e.has(1, values{"opened_size": 1, "spends_reserve": 0, "scarce_capacity": 0.5})
	// In sixteenths, the two small hosts each count as 2 × 8 and the large one as 16. Log2(49/17) is 1 + 15/34.
	e.has(3, values{"opened_size": 2, "spends_reserve": (1 + 15.0/34) / 2, "scarce_capacity": 1})
}

func TestPackV1MeasuresFragmentsOfCards(t *testing.T) {
	carded := host("a", vector{100, 2000})
	carded.Cards = 2
	carded.Tasks = []cluster.Running{{Task: task("", 1, 500), Cards: 1}}
	in := placing(newState(t, "cpu gpu", carded), task("", 1, 250))
	in.Population = []cluster.TaskShape{{GPU: 500, Share: 0.5}, {GPU: 1000, Share: 0.5}}
	e := encode(t, PackV1, in)
	// Before, tasks of half a card and of a whole one cannot use 0 and 500. After, it is 250 and 250 on the used card,
	// or 0 and 1250 on the other.
	e.has(0, values{"shares_card": 1, "card_left": sqrt(0.25), "fragments": 0.25 / 2, "new_fragments": 0})
	e.has(1, values{"shares_card": 0, "card_left": sqrt(0.75), "fragments": 0.625 / 2, "new_fragments": 4 * 0.375})
}

func TestFeaturesAreFiniteOnOverfullHosts(t *testing.T) {
	for seed := range uint64(50) {
		random := clustertest.NewRandom(seed)
		s := random.State(t, 6, 10)
		for range 20 {
			s.Apply(cluster.Start{Task: random.Task(), Host: clustertest.Pick(random, s.Hosts()...)})
			in := placing(s, random.Task())
			for _, schema := range []*Schema{PackV1, ConsolidateV1, ColocateV1} {
				e := encode(t, schema, in)
				for i, value := range e.Data {
					if !(math.Abs(float64(value)) < 1e3) {
						t.Fatalf("seed %d: %s of %s is %v", seed, schema.Columns[i%e.Width], schema.Name, value)
					}
				}
			}
		}
	}
}
