package serve_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve"
	"github.com/berth/berth/serve/servetest"
)

func example(t *testing.T, name string) string {
	t.Helper()
	body, err := os.ReadFile("../examples/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}

func TestRepliesTellWaitFromRefusedFromNowhere(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for name, want := range map[string]struct{ hosts, statuses, order string }{
		// Online use on a rises to 9 at 300 s, so only the short task may run there.
		"colocate": {"a b - -", "placed placed wait fits_nowhere", ""},
		// The fastest VM needs 0.4 s for the third task.
		"dispatch": {"slow disk - -", "placed placed refused fits_nowhere", "backup render"},
		"queue":    {"- vm-1", "wait placed", "thumbnail"},
	} {
		reply := place(s, strings.Replace(example(t, name), "{", `{"explain":true,`, 1))
		var statuses []string
		for _, p := range reply.Placements {
			statuses = append(statuses, p.Status)
			if p.Host == nil && !strings.HasPrefix(p.Reason, strings.ReplaceAll(p.Status, "_", " ")) {
				t.Errorf("%s: the status %s has the reason %q", name, p.Status, p.Reason)
			}
		}
		expect(t, name+": hosts", hostsOf(reply), want.hosts)
		expect(t, name+": statuses", strings.Join(statuses, " "), want.statuses)
		if order := strings.Join(reply.Order, " "); !strings.Contains(order, want.order) {
			t.Errorf("%s: the order is %s", name, order)
		}
	}
}

func TestAMissingInputIsNamed(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	for name, fields := range map[string][]string{
		"colocate": {"backlog_cpu_seconds", "online_forecast", "duration_seconds"},
		"dispatch": {"speed", "type", "backlog_seconds", "length"},
		"queue":    {"speed", "backlog_seconds", "length", "age_seconds", "deadline_seconds"},
	} {
		for _, field := range fields {
			body := example(t, name)
			found := regexp.MustCompile(`"`+field+`": (\{.*\]\}|"\w+"|[\d.]+)`).FindAllStringSubmatchIndex(body, -1)
			last := found[len(found)-1]
			s.Refused("POST", "/v1/placements", body[:last[2]]+"null"+body[last[3]:], 400, field+" is missing")
		}
	}
}

func TestCapacity(t *testing.T) {
	s := servetest.Start(t, serve.Config{})
	// M/M/1 at half load: the wait equals the service time.
	const question = `{"arrival_rate":1,"service_rate":2,"max_wait_seconds":0.6}`
	got := servetest.Call[api.CapacityReply](s, "POST", "/v1/capacity", question)
	if got.Servers != 1 || got.MeanQueueLength < 0.4999 || got.MeanQueueLength > 0.5001 {
		t.Errorf("got %+v", got)
	}
	s.Refused("POST", "/v1/capacity", `{"arrival_rate":5,"service_rate":1,"servers":5}`, 422, "unstable")
}
