package nova

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
)

// read decodes a call that offers a, b and c, and has some further fields.
func read(t *testing.T, fields string) *Call {
	t.Helper()
	call, err := Read([]byte(`{"hosts":[{"host":"a"},{"host":"b"},{"host":"c"}],`+fields+`}`), 3)
	if err != nil {
		t.Fatal(err)
	}
	return call
}

func TestACallThatCannotBeAnsweredIsRefused(t *testing.T) {
	for _, test := range []struct{ body, why string }{
		{`{"hosts":[]}`, "it offers 0"},
		{`{"hosts":[{},{},{}]}`, "it offers 3, and must offer from 1 to 2"},
		{`{"hosts":[{}],"weights":{"a":"heavy"}}`, "weights"},
		{strings.Repeat("{", 20_000), "20000 objects"},
		{strings.Repeat(":", 90_000), "90000 keys"},
	} {
		if _, err := Read([]byte(test.body), 2); err == nil || !strings.Contains(err.Error(), test.why) {
			t.Errorf("%.50s: got %v, want %s", test.body, err, test.why)
		}
	}
}

func TestLeadersAreWithinTheMarginOfTheBest(t *testing.T) {
	for name, test := range map[string]struct{ weights, want string }{
		"no weights":                   {`null`, "[a b c]"},
		"9 - 6 = 3 is the last one in": {`{"a":2.9,"b":9,"c":3}`, "[b c]"},
		"all are bad alike":            {`{"a":-999999,"b":-999998,"c":-1999999}`, "[a b]"},
		"a missing weight is not 0":    {`{"a":1,"c":1}`, "[a c]"},
		"the best is not on offer":     {`{"a":1,"b":1,"c":1,"z":100}`, "[a b c]"},
	} {
		if got := fmt.Sprintf("%s", read(t, `"weights":`+test.weights).Leaders(6)); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestTheReplyHasEveryHostOnceWithTheBestFirst(t *testing.T) {
	for best, want := range map[string]string{"": "abc", "a": "abc", "c": "cab", "unknown": "abc"} {
		if got := strings.Join(read(t, `"spec":null`).Reply(best).Hosts, ""); got != want {
			t.Errorf("with %q: got %s, want %s", best, got, want)
		}
	}
}

// instance has 2 vCPUs, 512 MiB, a root disk of 20 GiB and an ephemeral one of 5, and some further fields.
func instance(t *testing.T, fields string) *Instance {
	t.Helper()
	const size = `{"name":"small","vcpus":2,"memory_mb":512,"root_gb":20,"ephemeral_gb":5}`
	spec := `"instance_uuid":"i","project_id":"p","flavor":{"nova_object.data":` + size + `}` + fields
	found, ok := read(t, `"spec":{"nova_object.data":{`+spec+`}}`).Instance()
	if !ok {
		t.Fatalf("%s was not read", spec)
	}
	return found
}

func TestAnInstanceAsATask(t *testing.T) {
	for name, test := range map[string]struct {
		fields string
		known  []string
		want   []string
	}{
		"a cluster with no disks": {"", []string{"cpu"}, []string{"cpu=2", "memory=512Mi"}},
		"20 + 5 of disk":          {"", []string{"disk"}, []string{"cpu=2", "memory=512Mi", "disk=25Gi"}},
		"boot from volume":        {`,"is_bfv":true`, []string{"disk"}, []string{"cpu=2", "memory=512Mi", "disk=5Gi"}},
	} {
		resources, task := instance(t, test.fields).Task(test.known)
		var got []string
		for r, amount := range task.Request {
			got = append(got, resources[r]+"="+cluster.FormatAmount(amount))
		}
		if !slices.Equal(got, test.want) || task.ID != "i" || task.Workload != "p/small" {
			t.Errorf("%s: %+v asks for %v, want %v", name, task, got, test.want)
		}
	}
}

func TestAnInstanceWithNoSizeIsNotRead(t *testing.T) {
	for _, spec := range []string{`null`, `[]`, `{"nova_object.data":{"flavor":{"nova_object.data":{"vcpus":-1}}}}`} {
		if _, ok := read(t, `"spec":`+spec).Instance(); ok {
			t.Errorf("%s was read", spec)
		}
	}
}

func TestSoftGroups(t *testing.T) {
	for group, want := range map[string]bool{
		`null`: false,
		`{"nova_object.data":{"policy":"affinity"}}`:           false,
		`{"nova_object.data":{"policy":"soft-anti-affinity"}}`: true,
		`{"nova_object.data":{"policies":["soft-affinity"]}}`:  true,
	} {
		if got := instance(t, `,"instance_group":`+group).InSoftGroup(); got != want {
			t.Errorf("%s: got %t", group, got)
		}
	}
}
