package tests

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/export"
	"github.com/berth/berth/tests/controlplane"
	"github.com/berth/berth/trainer/nn"
)

// stepped is a reply of berth env.
type stepped struct {
	Features []byte
	Feasible []int
	Metrics  map[string]float64
	Error    string
}

// startEnv returns a function that sends one line to berth env, and returns the reply.
func startEnv(t testing.TB, flags ...string) func(line string) stepped {
	cmd := berth.Command(t.Context(), append([]string{"env"}, flags...)...)
	in, out := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	must(out.ReadBytes('\n')) // the greeting
	return func(line string) (reply stepped) {
		must(io.WriteString(in, line+"\n"))
		if err := json.Unmarshal(must(out.ReadBytes('\n')), &reply); err != nil {
			t.Fatal(err)
		}
		return reply
	}
}

func TestAnEpisodeSteppedFromOutsideEqualsTheSimulators(t *testing.T) {
	for scenario, load := range map[string]string{
		"pack":        "--pack-hosts=8 --move-cost-hours=1",
		"consolidate": "--consolidate-setup=fog --consolidate-intervals=20",
		"colocate":    "--colocate-tasks=300",
		"dispatch":    "--dispatch-tasks=500",
		"queue":       "--queue-tasks=500",
	} {
		flags := strings.Fields("--scenario " + scenario + " " + load)
		net, scratch := must(export.Network(must(os.ReadFile("../models/"+scenario+".onnx")))), new(nn.Scratch)
		ask := startEnv(t, flags...)
		ask(`{"reset":7}`) // an episode that is cut short leaves nothing behind
		reply := ask(`{"reset":1}`)
		for reply.Metrics == nil {
			if reply.Error != "" {
				t.Fatal(reply.Error)
			}
			rows := make([]float32, len(reply.Features)/4)
			must(binary.Decode(reply.Features, binary.LittleEndian, rows))
			reply = ask(fmt.Sprintf(`{"scores":%s}`, must(json.Marshal(net.Forward(rows, scratch)))))
		}
		want := eval(t, append(flags, "--policy", scenario, "--seeds=1")...)[0]
		delete(reply.Metrics, "decision_ms")
		for name, got := range reply.Metrics {
			// The two sum a layer in different orders, so a near tie may fall the other way.
			if diff := got - want[name]; diff*diff > 1e-4*got*got {
				t.Errorf("%s has %s %v from outside, and %v in the simulator", scenario, name, got, want[name])
			}
		}
	}
}

func TestABadRequestToTheEnvironmentChangesNothing(t *testing.T) {
	ask := startEnv(t, "--scenario=dispatch")
	if got := ask(`{"action":0}`).Error; !strings.Contains(got, "send reset") {
		t.Errorf("before a reset: %q", got)
	}
	ask(`{"reset":1}`)
	want := ask(`{"action":1}`)
	ask(`{"reset":1}`)
	for line, cause := range map[string]string{
		`{"action":999}`: "not feasible", `{"scores":[1]}`: "1 scores", `{}`: "give one of", `{"actoin":1}`: "actoin",
		`nonsense`: "invalid character",
	} {
		if got := ask(line).Error; !strings.Contains(got, cause) {
			t.Errorf("%s gave %q", line, got)
		}
	}
	if got := ask(`{"action":1}`); string(got.Features) != string(want.Features) {
		t.Error("the episode has changed")
	}
}

// python runs the Python that has Gymnasium, with berth on its path.
func python(t *testing.T, args ...string) {
	cmd := exec.CommandContext(t.Context(), filepath.Join(controlplane.Programs(t), "python"), args...)
	cmd.Dir = "../python"
	cmd.Env = append(berth.Command(t.Context()).Env, "PATH="+filepath.Dir(string(berth)), "PYTHONDONTWRITEBYTECODE=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func TestTheGymnasiumWrapperPassesItsTests(t *testing.T) { python(t, "-m", "unittest") }

func TestAPolicyTrainedOutsideLearnsAndIsServed(t *testing.T) {
	models := t.TempDir()
	file := filepath.Join(models, "mine.onnx")
	python(t, "train_outside.py", file)
	const response = "mean_response_seconds"
	// Untrained, it would choose at random.
	if m := eval(t, "--scenario=dispatch", "--policy", file+",random"); m[0][response] > m[1][response]/2 {
		t.Errorf("its response is %v, and random's %v", m[0][response], m[1][response])
	}
	request := decode[api.PlacementRequest](t, must(os.ReadFile("../examples/dispatch.json")))
	request.Policy = "mine"
	if got := must(start(t, "--models", models).Place(t.Context(), request)).Policy; got.Name != "mine" {
		t.Errorf("%+v answered", got)
	}
}

func BenchmarkSteppingFromOutside(b *testing.B) {
	ask := startEnv(b, "--pack-hosts=20")
	var reply stepped
	for b.Loop() {
		if reply.Feasible == nil {
			reply = ask(`{"reset":1}`)
		}
		reply = ask(fmt.Sprintf(`{"action":%d}`, reply.Feasible[0]))
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "steps/s")
}
