package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/serve/kube/kubetest"
	"github.com/berth/berth/serve/kube/objects"
)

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
		annotated := fmt.Sprintf(`"annotations":{"berth/expects":%q},"labels"`, c.expects)
		b := strings.Replace(watchedNode("b", "x", c.spec), `"labels"`, annotated, 1)
		t.Run(name, func(t *testing.T) {
			s := watching(t, kubetest.Cluster{
				objects.Nodes: {watchedNode("a", "x", ""), b, watchedNode("c", "y", "")},
				objects.Pods:  {replica("first", "a")},
			})
			got := scores(s, `{"Pod":`+replica("second", "")+`,"NodeNames":[`+c.offered+`]}`)
			expect(t, "the scores", got, c.want)
			hasMetric(t, s, calls("advised", 1))
		})
	}
}
