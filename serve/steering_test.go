package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/servetest"
)

// expecting watches a cluster with one replica of web, on node a. Node b has an annotation and a spec.
func expecting(t *testing.T, annotation, spec string) *servetest.Server {
	annotated := fmt.Sprintf(`"annotations":{"berth/expects":%q},"labels"`, annotation)
	b := strings.Replace(watchedNode("b", "x", spec), `"labels"`, annotated, 1)
	return watching(t, kubetest.Cluster{
		objects.Nodes: {watchedNode("a", "x", ""), b, watchedNode("c", "y", "")},
		objects.Pods:  {replica("first", "a")},
	})
}

func scoreReplica(s *servetest.Server, name, offered string) string {
	pod := strings.Replace(replica(name, ""), `"name"`, fmt.Sprintf(`"uid":%q,"name"`, name), 1)
	return scores(s, `{"Pod":`+pod+`,"NodeNames":[`+offered+`]}`)
}

func TestTheExtenderSendsOnlyOnePodForEachRequest(t *testing.T) {
	s := expecting(t, "web until 2999-01-01T00:00:00Z", "")
	expect(t, "the next pod", scoreReplica(s, "second", `"b","c"`), "[{b 10} {c 0}]")
	expect(t, "that pod again", scoreReplica(s, "second", `"b","c"`), "[{b 10} {c 0}]")
	expect(t, "another pod", scoreReplica(s, "third", `"b","c"`), "[{b 1} {c 10}]")
}

func TestTheExtenderSendsAPodWhereAPlanExpectsIt(t *testing.T) {
	// Left to itself, Berth puts the second replica in the other zone.
	const (
		usual   = "[{a 1} {b 1} {c 10}]"
		wanted  = "web until 2999-01-01T00:00:00Z"
		offered = `"a","b","c"`
	)
	for name, c := range map[string]struct{ expects, spec, offered, want string }{
		"it is expected":              {wanted, "", offered, "[{a 0} {b 10} {c 0}]"},
		"the request has expired":     {"web until 2001-01-01T00:00:00Z", "", offered, usual},
		"another service is expected": {"db until 2999-01-01T00:00:00Z", "", offered, usual},
		"the request is not readable": {"web until noon", "", offered, usual},
		"it does not fit":             {wanted, dedicated, offered, "[{a 1} {b 0} {c 10}]"},
		"the node is not offered":     {wanted, "", `"a","c"`, "[{a 1} {c 10}]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := expecting(t, c.expects, c.spec)
			expect(t, "the scores", scoreReplica(s, "second", c.offered), c.want)
			hasMetric(t, s, calls("advised", 1))
		})
	}
}
