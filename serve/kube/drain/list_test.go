package drain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/serve/kube/drain"
	"github.com/berth/berth/serve/kube/objects"
)

const (
	nodeJSON = `{"apiVersion":"v1","kind":"Node","metadata":{"name":"a"}}`
	podJSON  = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"}}`
	nodeYAML = "apiVersion: v1\nitems:\n- kind: Node\n  metadata:\n    name: a\nkind: List\n"
	podYAML  = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\n"
)

// savedForms are all the node a and the pod p.
var savedForms = map[string]string{
	"one list":              `{"items":[` + nodeJSON + "," + podJSON + `]}`,
	"lists in a row":        "\n {\"items\":[" + nodeJSON + "]}\r\n{\"items\":[" + podJSON + `]}{"items":null}`,
	"single objects":        nodeJSON + podJSON,
	"an array":              "[" + nodeJSON + "," + podJSON + "]\n",
	"the API's own list":    `{"kind":"NodeList","items":[{"metadata":{"name":"a"}}]}` + podJSON,
	"joined files":          nodeJSON + "\n\uFEFF" + podJSON,
	"an object twice":       nodeJSON + podJSON + nodeJSON,
	"a custom namesake":     nodeJSON + podJSON + `{"apiVersion":"example.org/v1","kind":"Node","spec":7}`,
	"YAML documents":        "# saved\n---\n" + nodeYAML + "---\n" + podYAML + "---\n",
	"appended YAML":         nodeYAML + podYAML,
	"joined YAML files":     nodeYAML + "\uFEFF" + podYAML,
	"YAML saved on Windows": strings.ReplaceAll(nodeYAML+"---\n"+podYAML, "\n", "\r\n"),
}

func TestAListIsReadHoweverItWasSaved(t *testing.T) {
	for name, text := range savedForms {
		s, err := drain.Parse([]byte(text), new(objects.Converter))
		if err != nil || !drain.IsList([]byte(text)) {
			t.Errorf("%s: not taken for a list: %v", name, err)
		} else if s.Node("a") == nil || s.Count(objects.Nodes) != 1 || s.Count(objects.Pods) != 1 {
			t.Errorf("%s: got %d nodes and %d pods", name, s.Count(objects.Nodes), s.Count(objects.Pods))
		}
	}
	for _, request := range []string{`{"hosts":[],"kind":"x"}`, `{"max_moves":1}`, "", "hosts: []"} {
		if drain.IsList([]byte(request)) {
			t.Errorf("%q was taken for a list", request)
		}
	}
}

func TestABrokenListIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		nodeJSON:                                 "1 nodes and 0 pods",
		nodeJSON + podJSON[:40]:                  "document 2: it is cut short",
		nodeJSON + podJSON + "Error from server": "document 3",
		podYAML + nodeYAML[:len(nodeYAML)-len("kind: List\n")]: "may be cut short",
		podYAML + nodeYAML + "items: []\n":                     "already set",
	} {
		if _, err := drain.Parse([]byte(text), new(objects.Converter)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAListThatLooksPartialSaysSo(t *testing.T) {
	system := func(on string) object { return bare("dns", on).meta("namespace: kube-system") }
	a := newAdvisor(t)
	for _, c := range []verdict{
		{"whole", shop(system("roomy")), ""},
		{"without -A", shop(), "one namespace"},
		{"with a selector", shop(bare("other", "roomy").meta("namespace: other")), "no pod of kube-system"},
		{"of one node's pods", []object{machine("a"), machine("b"), bare("p", "a"), system("a")}, "on one node"},
		{"of some nodes", shop(system("unlisted")), "lacks the nodes of 1 of its pods"},
	} {
		got := strings.Join(planFor(t, a, snapshotOf(t, c.items), drain.Options{}).Warnings, "\n")
		if !strings.Contains(got, c.why) || strings.Contains(got, "looks partial") != (c.why != "") {
			t.Errorf("%s: got %q, want %q", c.name, got, c.why)
		}
	}
}
