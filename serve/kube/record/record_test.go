package record

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/serve/kube/objects"
)

// pod started 100 s into 1970. If its phase is Succeeded, it ended 60 s later.
func pod(name, on, owner, phase string) string {
	return fmt.Sprintf(`{"kind":"Pod",
		"metadata":{"namespace":"n","name":%q,"uid":"u","ownerReferences":[{"kind":%q,"name":"app","controller":true}]},
		"spec":{"nodeName":%q,"containers":[{"resources":{"requests":{"cpu":"250m"}}}]},
		"status":{"phase":%q,"startTime":"1970-01-01T00:01:40Z",
			"containerStatuses":[{"state":{"terminated":{"finishedAt":"1970-01-01T00:02:40Z"}}}]}}`,
		name, owner, on, phase)
}

// record gives a listing to a recorder that last followed the cluster at 130 s, and returns the file afterwards.
func record(t *testing.T, path string, start int64, pods ...string) string {
	t.Helper()
	all, err := new(objects.Converter).ReadList([]byte(`{"items":[` + strings.Join(pods, ",") + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	h, _, err := load(path)
	if err != nil {
		return err.Error()
	}
	h.start = time.Unix(start, 0)
	r := &recorder{history: h, inventory: objects.NewInventory(), seen: time.Unix(130, 0)}
	r.Reset(objects.Pods, all)
	if err := r.save(path); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`(?m),c[0-9a-f]{16},.*$`).ReplaceAllString(string(text), "") // the constraints
}

func TestARecordingIsAddedTo(t *testing.T) {
	const header = "id,arrival_seconds,duration_seconds,workload,pods,cpu,constraints_id,constraints_v1\n"
	path := filepath.Join(t.TempDir(), "pods.csv")
	got := record(t, path, 0, pod("ends", "a", "Job", "Running"), pod("vanishes", "a", "Job", "Running"),
		pod("waits", "", "Job", "Pending"),
		pod("agent", "a", "DaemonSet", "Running"), pod("proxy", "a", "Node", "Running"))
	if want := header + "n/ends/u,100,,n/app,1,0.25\nn/vanishes/u,100.000001,,n/app,1,0.25\n"; got != want {
		t.Errorf("at first:\n%swant:\n%s", got, want)
	}
	got = record(t, path, 0, pod("ends", "a", "Job", "Succeeded"))
	if want := header + "n/ends/u,100,60,n/app,1,0.25\nn/vanishes/u,100.000001,29.999999,n/app,1,0.25\n"; got != want {
		t.Errorf("later:\n%swant:\n%s", got, want)
	}
}

func TestNothingIsRecordedOfTheTimeBeforeTheStart(t *testing.T) {
	got := record(t, filepath.Join(t.TempDir(), "pods.csv"), 200,
		pod("ended", "a", "Job", "Succeeded"), pod("runs", "a", "Job", "Running"))
	if _, rows, _ := strings.Cut(got, "\n"); rows != "n/runs/u,200,,n/app,1,0.25\n" {
		t.Errorf("got %s", got)
	}
}

func TestPodsFromBeforeTheStartKeepTheirOrder(t *testing.T) {
	older := strings.Replace(pod("z", "a", "Job", "Running"), "00:01:40", "00:01:00", 1)
	got := record(t, filepath.Join(t.TempDir(), "pods.csv"), 200, pod("a", "a", "Job", "Running"), older)
	if _, rows, _ := strings.Cut(got, "\n"); rows != "n/z/u,200,,n/app,1,0.25\nn/a/u,200.000001,,n/app,1,0.25\n" {
		t.Errorf("got %s", got)
	}
}

func TestAPodEndsAfterOneThatCameEarlierInThatSecond(t *testing.T) {
	replacement := strings.Replace(pod("new", "a", "Job", "Running"), "00:01:40", "00:02:10", 1)
	path := filepath.Join(t.TempDir(), "pods.csv")
	record(t, path, 0, pod("old", "a", "Job", "Running"))
	got := record(t, path, 0, replacement)
	if _, rows, _ := strings.Cut(got, "\n"); rows != "n/old/u,100,30.000001,n/app,1,0.25\nn/new/u,130,,n/app,1,0.25\n" {
		t.Errorf("got %s", got)
	}
}

func TestAnotherFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "budget.csv")
	if err := os.WriteFile(path, []byte("month,euros\n1,2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := record(t, path, 0); !strings.Contains(got, "is not a recording") {
		t.Errorf("got %s", got)
	}
}

// FuzzRecording checks that any file that is taken for a recording is one again once it has been added to.
func FuzzRecording(f *testing.F) {
	f.Add("id,arrival_seconds,duration_seconds,workload,pods,cpu\nn/a/u,100.5,,n/app,1,0.25\nn/b/u,101,3,n/app,1,1\n")
	path := filepath.Join(f.TempDir(), "pods.csv")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		before, _, err := load(path)
		if err != nil {
			return
		}
		record(t, path, 0, pod("new", "a", "Job", "Running"))
		if after, _, err := load(path); err != nil || len(after.rows) < len(before.rows) {
			t.Fatalf("rows were lost: %v", err)
		}
	})
}
