package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
)

// dearHosts cost 6 an hour, and hold two tasks of 6 CPUs each.
func dearHosts(taskFields string) string {
	return host("a", `,"price_per_hour":3,"labels":{"arch":"x86"}`, "6 "+taskFields) + "," +
		host("b", `,"price_per_hour":3,"labels":{"arch":"x86"}`, "6 "+taskFields)
}

func offer(name string, cpu int, price float64, more string) string {
	return fmt.Sprintf(`{"name":%q,"capacity":{"cpu":%d},"price_per_hour":%v%s}`, name, cpu, price, more)
}

func offersUsed(reply api.PlanReply) string {
	var names []string
	for _, added := range reply.AddedHosts {
		names = append(names, added.Offer)
	}
	return fmt.Sprint(names, " save ", reply.SavingPerHour)
}

func TestOffersReplaceDearerHosts(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	const x86 = `,"host_selector":{"arch":"x86"}`
	for _, c := range []struct{ name, taskFields, offers, want string }{
		{"two small ones", "", offer("small", 6, 1, ""), "[small small] save 4"},
		{"only one is to be had", "", offer("small", 6, 1, `,"max_count":1`), "[small] save 2"},
		{"one large is cheaper than two small", "", offer("small", 6, 1, "") + "," + offer("large", 12, 1.5, ""),
			"[large] save 4.5"},
		{"one that is dearer", "", offer("gold", 12, 7, ""), "[] save 0"},
		{"one that is too small", "", offer("tiny", 5, 0.1, ""), "[] save 0"},
		{"the tasks need a label", x86, offer("arm", 12, 1, "") + "," + offer("x86", 12, 2, `,"labels":{"arch":"x86"}`),
			"[x86] save 4"},
		{"a tainted one", "", offer("spot", 12, 1, `,"taints":[{"key":"spot","effect":"NoSchedule"}]`), "[] save 0"},
	} {
		reply := plan(s, `{"hosts":[`+dearHosts(c.taskFields)+`],"offers":[`+c.offers+`]}`)
		expect(t, c.name, offersUsed(reply), c.want)
		expect(t, c.name+": hosts that exist", len(reply.FreedHosts)+len(reply.KeptHosts), 2)
		expect(t, c.name+": others", len(reply.IdleHosts)+len(reply.StartedHosts), 0)
	}
}

func TestOffersForAKeptClusterChangeNothing(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	register(s, "c", dearHosts(""))
	reply := plan(s, `{"cluster":"c","offers":[{"name":"a","capacity":{"bandwidth":1,"cpu":12},"price_per_hour":1}]}`)
	expect(t, "the plan", offersUsed(reply), "[a] save 5")
	expect(t, "the moves' target", reply.Moves[0].To, reply.AddedHosts[0].ID)
	expect(t, "the cluster's hosts", describe(s, "c").HostCount, 2)
}

func TestBadOffers(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for offers, want := range map[string]string{
		`{"name":"a"}`: "offers[0].capacity: is missing",
		offer("a", 1, 1, "") + "," + offer("a", 2, 1, ""): `offers[1].name: "a" is repeated`,
		offer("a", 1, 1, `,"max_count":-1`):               "offers[0].max_count",
		offer("a", 1, 1, `,"tasks":[]`):                   "offers[0].tasks",
	} {
		s.Refused("POST", "/v1/plans", `{"hosts":[],"offers":[`+offers+`]}`, 400, want)
	}
}

func TestAMoveNamesItsCards(t *testing.T) {
	const host = `{"id":%q,"capacity":{"gpu":2},"cards":%s,"tasks":[%s]}`
	a := fmt.Sprintf(host, "a", "[0.5,0]", `{"id":"x","request":{"gpu":0.5},"cards":[0]}`)
	b := fmt.Sprintf(host, "b", "[1,0.5]", `{"id":"y","request":{"gpu":1},"cards":[0],"pinned":true},
		{"id":"z","request":{"gpu":0.5},"cards":[1]}`)
	reply := plan(servetest.Start(t, serve.Config{}), `{"hosts":[`+a+","+b+`]}`)
	expect(t, "the moves", fmt.Sprint(reply.Moves), "[{x a b [1]}]")
}

func TestADrainThatCannotBeDoneIsWarnedOf(t *testing.T) {
	reply := plan(servetest.Start(t, serve.Config{}), `{"drain":["a"],"hosts":[`+dearHosts("")+`]}`)
	expect(t, "the warning", strings.HasPrefix(fmt.Sprint(reply.Warnings), `[host "a" cannot be drained: no other`), true)
}
