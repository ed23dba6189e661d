package formats

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/workload"
)

// brief lists a trace's jobs as id@arrival+seconds, request and workload.
func brief(t *workload.Trace) string {
	var jobs []string
	for _, j := range t.Jobs {
		request := workload.Describe(t.Resources, j.Request)
		jobs = append(jobs, fmt.Sprintf("%s@%g+%g %s %s", j.ID, j.Arrival, j.Seconds, request, j.Workload))
	}
	return strings.Join(jobs, "; ") + fmt.Sprint(t.Skipped)
}

// formatSamples pairs a file with its brief, or with a part of its error.
var formatSamples = []struct{ text, want string }{
	{
		"; a log\n" +
			"1 10 0 60 4 -1 -1 4 99 -1 1 7 1 1 1 1 -1 -1\n" +
			"2 15 0 -1 4 -1 -1 4 99 -1 1 7 1 1 1 1 -1 -1\n" +
			"3 25 0 5 -1 -1 -1 8 99 -1 1 -1 1 1 1 1 -1 -1\n",
		"1@0+60 4 cpu 7; 3@15+5 8 cpu map[unknown submit or run time:1]",
	},
	{
		"0,,9,0,5,1,u,0,0,0.5,0.25,0,0\n" +
			"2000000,,9,0,5,2,u,0,0,0.5,0.25,0,0\n" +
			"3000000,,9,0,6,1,u,0,0,0.5,0.25,0,0\n" +
			"3000000,,9,1,6,1,u,0,0,,,,0\n",
		"9/0@0+2 0.5 cpu, 0.25 memory 9; 9/0@3++Inf 0.5 cpu, 0.25 memory 9map[no requests:1]",
	},
	{
		"v1,s1,d1,300,900,9.5,1.5,8,Unknown,2,3.5\nv2,s1,d1,600,1200,9,1,8,Unknown,>24,>64\n",
		"v1@0+600 2 cpu, 3584Mi memory s1; v2@300+600 30 cpu, 70Gi memory s1map[]",
	},
	{
		"id,start,end,cpu\n" +
			"a,2024-01-31T23:00:00Z,2024-02-01 01:00:00+01:00,1\n" +
			"b,31 Jan 2024 23:30,,1\n" +
			"c,2024-02-02,2024-02-01,1\n",
		"a@0+3600 1 cpu ; b@1800++Inf 1 cpu map[ends before it begins:1]",
	},
	{
		"id,start,end,cpu\na,01/02/2024,02/02/2024,1\nb,13/02/2024,,1\n",
		"a@0+86400 1 cpu ; b@1.0368e+06++Inf 1 cpu map[]",
	},
	{
		"id,start,end,cpu\na,01/02/2024,02/02/2024,1\n",
		`line 2: column "start": "01/02/2024" could have its day or its month first`,
	},
	{"id,start,end,cpu\na,5,2024-01-01,1\n", "mixes dates and numbers"},

	// Clocks and units.
	{
		"id,start,end,cpu\na,1700000000000,1700000060000,1\nb,1700000001000000,1700000003,1\n",
		"a@0+60 1 cpu ; b@1+2 1 cpu map[]",
	},
	{"id,start,end,cpu\na,0,1700000060000,1\n", "some of its times seem to be dates counted in 1ms"},
	{"id,arrival_seconds,duration_seconds,cpu\na,1700000000000,5,1\n", "is a date counted in 1ms"},
	{"id,start,end,cpu\na,0,5,1\nb,1700000000,1700000005,1\n", `job "b" arrives 53.9 years after`},
	{"id,start,end,cpu\na,0,1700000005,1\n", "most jobs run for over 20 years"},
	{"id,start,end,memory\na,0,5,16Gi\nb,1,5,32\n", `has both "16Gi" and "32"`},

	// Columns that are no resources.
	{
		"id,start,end,cpu,user,remarks,spare\na,0,5,1,1001,\"slow, again.\",\nb,1,6,0.5,1002,,\n",
		"a@0+5 1 cpu ; b@1+5 0.5 cpu map[]",
	},
	{"id,start,end,cpu,licences\na,0,5,1,2\nb,1,5,1,two\n", `on line 3, column "licences": "two" is neither`},
	{"id,start,end,user\na,0,5,1001\n", "it has 0 resource columns"},

	// A file with no header that has as many columns as Alibaba's of 2017.
	{"c_1,m_2556,0,app_5052,started,400,400,1.56\n", "no shipped mapping fits it"},
	{"1,2,0,5052,7,400,400,1.56\n", "was taken for alibaba-2017 by its 8 columns"},

	// Slurm.
	{
		"JobID|JobName|State|Submit|Start|End|NCPUS|ReqMem\n" +
			"101|mesh|COMPLETED|2024-03-14T08:00:00|2024-03-14T08:00:05|2024-03-14T09:00:05|4|4096M\n" +
			"101.batch|batch|COMPLETED|2024-03-14T08:00:05|2024-03-14T08:00:05|2024-03-14T09:00:05|4|\n" +
			"102_7|solve|RUNNING|2024-03-14T08:10:00|2024-03-14T08:30:05|Unknown|2|1Gc\n" +
			"103|plot|PENDING|2024-03-14T08:20:00|Unknown|Unknown|1|1G\n",
		"101@0+3600 4 cpu, 4Gi memory ; 102_7@1800++Inf 2 cpu, 2Gi memory map[a step of a job:1 never started:1]",
	},
	{
		"JobID|User|Start|Elapsed|AllocTRES|\n" +
			"7|ann|1710403200|1-00:00:01|billing=64,cpu=64,gres/gpu:a100=8,gres/gpu=8,mem=1T,node=2|\n" +
			"8|ann|1710403260|00:10:00|cpu=1,gres/gpu:t4=1,mem=500M,node=1|\n",
		"7/0@0+86401 32 cpu, 4 gpu, 512Gi memory 7; 7/1@0+86401 32 cpu, 4 gpu, 512Gi memory 7; " +
			"8@60+600 1 cpu, 1 gpu, 500Mi memory annmap[]",
	},
	{
		"JobID                      Start                 End  AllocCPUS \n" +
			"------------ ------------------- ------------------- ---------- \n" +
			"22105866     2024-03-14T08:00:00 2024-03-14T08:01:00         20 \n" +
			"22105866.ba+ 2024-03-14T08:00:00 2024-03-14T08:01:00         20 \n",
		"22105866@0+60 20 cpu map[a step of a job:1]",
	},
	{"JobID|JobName|AllocCPUS|State|ExitCode\n1|a|4|FAILED|1:0\n", "needs Start, End and AllocTRES or NCPUS"},
	{"JobID|Start|End|AllocTRES\n1|0|5|billing=4+\n", "was cut short by sacct"},
}

func TestFormatsAreFoundFromTheirContent(t *testing.T) {
	for _, sample := range formatSamples {
		trace, err := ReadTrace(file(t, sample.text), "")
		if err != nil && !strings.Contains(err.Error(), sample.want) {
			t.Errorf("%q:\n got %v\nwant %s", sample.text, err, sample.want)
		}
		if err == nil && brief(trace) != sample.want {
			t.Errorf("%q:\n got %s\nwant %s", sample.text, brief(trace), sample.want)
		}
	}
}

func TestAUsersMapping(t *testing.T) {
	const mapping = "trace: {id: Job, arrival: Queued, duration: Took, time_unit: 1ms, workload: Team, " +
		"keep: {State: [done]}, resources: {cpu: {column: Millicores, unit: 1m}}}"
	text := file(t, "Job;Team;State;Queued;Took;Millicores;Notes\n"+
		"x;web;Done;1000;2500;250;hello\ny;web;lost;2000;1;1;\n")
	trace, err := ReadTrace(text, file(t, mapping))
	if err != nil || brief(trace) != "x@0+2.5 0.25 cpu webmap[state is not done:1]" {
		t.Errorf("got %+v, %v", trace, err)
	}
	for from, want := range map[string]string{"Team": `lacks the columns ["x"]`, "time_unit": `unknown field "x"`} {
		_, err := ReadTrace(text, file(t, strings.Replace(mapping, from, "x", 1)))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzFiles reads any text as a trace, a fleet, a mapping and a price list. What is accepted must be sound.
func FuzzFiles(f *testing.F) {
	for _, sample := range formatSamples {
		f.Add(sample.text)
	}
	f.Add(cleanTrace)
	f.Add(cleanPrices)
	f.Add("id;count;cpu;idle_watts;max_watts\nh;3;1,5;10;20\n")
	f.Add("trace: {arrival: arrival_seconds, end: cpu, time_unit: 1h, resources: {cpu: {column: memory, unit: 1k}}}")
	path := filepath.Join(f.TempDir(), "fuzzed")
	clean := file(f, cleanTrace)
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if trace, err := ReadTrace(path, ""); err == nil {
			checkTrace(t, trace)
		}
		if trace, err := ReadTrace(clean, path); err == nil {
			checkTrace(t, trace)
		}
		if fleet, err := ReadFleet(path, ""); err == nil {
			checkFleet(t, fleet)
		}
		prices, _ := ReadPrices(path)
		for _, rows := range prices {
			if !(rows[0].PerHour >= 0) {
				t.Fatal(prices)
			}
		}
	})
}

func checkTrace(t *testing.T, trace *workload.Trace) {
	t.Helper()
	for i, j := range trace.Jobs {
		timely := j.Seconds >= 0 && j.Arrival >= trace.Jobs[max(i-1, 0)].Arrival
		if !timely || slices.Min(j.Request) < 0 || len(j.Request) != len(trace.Resources) {
			t.Fatal(brief(trace))
		}
	}
}

func checkFleet(t *testing.T, fleet *workload.Fleet) {
	t.Helper()
	for _, h := range fleet.Hosts {
		if len(h.Capacity) != len(fleet.Resources) || slices.Min(h.Capacity) < 0 {
			t.Fatalf("%+v", fleet)
		}
	}
}
