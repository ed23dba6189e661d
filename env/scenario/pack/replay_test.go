package pack

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/tests/playtest"
)

// twoHostsTrace keeps the host a on for 3 hours and b for 1, under first-fit.
const twoHostsTrace = "id,arrival_seconds,duration_seconds,cpu\nx,0,,3\ny,3600,3600,3\nz,10800,1,1\n"

// replayOn loads that trace with the texts of a hosts file and a price list. Either may be "".
func replayOn(t *testing.T, hosts, prices string) (*scenario.Load, error) {
	t.Helper()
	write := func(text string) string {
		if text == "" {
			return ""
		}
		path := filepath.Join(t.TempDir(), "input.csv")
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return path
	}
	in := scenario.Input{Trace: write(twoHostsTrace), Hosts: write(hosts), Prices: write(prices)}
	return New(Readers{Fleet: formats.ReadFleet}).Load(in)
}

func TestPricedHostsAreJudgedByMoney(t *testing.T) {
	const list = "instance_type,price_per_hour\nsmall,0.5\nlarge,2\n"
	for _, test := range []struct {
		name, hosts, prices string
		want                float64
		estimated           bool
	}{
		{"their own prices", "id,cpu,price_per_hour\na,4,0.5\nb,8,2\n", "", 3*0.5 + 2, false},
		{"a price list", "id,cpu,instance_type\na,4,small\nb,8,large\n", list, 3*0.5 + 2, false},
		{
			"a host's own price beats the list",
			"id,cpu,instance_type,price_per_hour\na,4,small,1\nb,8,large,\n", list, 3*1 + 2, false,
		},
		{"a free host", "id,cpu,price_per_hour\na,4,0\nb,8,2\n", "", 2, false},
		{
			"an unlisted host of twice the size costs twice as much",
			"id,cpu,instance_type\na,4,small\nb,8,other\n", list, 3*0.5 + 2*0.5, true,
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			load, err := replayOn(t, test.hosts, test.prices)
			if err != nil {
				t.Fatal(err)
			}
			got := playtest.Play(t, playtest.Draw(t, load.Source, 1), playtest.Baseline(t, "pack", "first-fit"))
			playtest.Expect(t, got.Result, playtest.Figures{Cost: test.want, scenario.HostHours: 3 + 1})
			if first := got.Metrics[0].Measure; first != Cost {
				t.Errorf("the goal is %s", first.Name)
			}
			if strings.Contains(strings.Join(load.Notes, " "), "estimate") != test.estimated {
				t.Errorf("the notes are %q", load.Notes)
			}
		})
	}
}

func TestAColumnThatIsNoHostsLabelIsNoted(t *testing.T) {
	const list = "instance_type,price_per_hour,spot\nsmall,2,\nsmall,1,yes\n"
	load, err := replayOn(t, "id,cpu,instance_type\na,4,small\n", list)
	if err != nil || !strings.Contains(load.Notes[0], `No host has the labels ["spot"]`) {
		t.Errorf("got %+v, %v", load, err)
	}
}

func TestInputsThatDoNotGoTogetherAreRefused(t *testing.T) {
	const list = "instance_type,price_per_hour\nsmall,0.5\n"
	for _, test := range []struct{ hosts, prices, want string }{
		{"", list, "--prices needs --hosts"},
		{"id,cpu,instance_type\na,4,large\n", list, `matches no host: the first has the instance type "large"`},
		{
			"id,cpu,instance_type\na,4,small\n", "instance_type,price_per_hour,Remarks\nsmall,0.5,checked\n",
			`its columns ["Remarks"] are not labels`,
		},
		{"id,cpu\na,4\n", "instance_type,price\n", `lacks the columns ["price_per_hour"]`},
		{"id,cpu\na,0.004\n", "", "are the units the same?"},
		{"id,cores\na,4\n", "", `the trace asks for "cpu"`},
	} {
		_, err := replayOn(t, test.hosts, test.prices)
		playtest.Refused(t, err, test.want)
	}
}
