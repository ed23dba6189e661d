package drain

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/go-faster/jx"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth/berth/serve/kube/objects"
)

// ListCommand prints a list that has all that a plan reads.
const ListCommand = "kubectl get nodes,pods,pdb,jobs,pvc,pv,csinodes,ns -A -o json"

// yamlKey finds a line that only the YAML of a Kubernetes object has.
var yamlKey = regexp.MustCompile(`(?m)^(apiVersion|kind|items):`)

// IsList reports whether a text is Kubernetes objects, and not a request.
func IsList(text []byte) (found bool) {
	if !objects.IsJSON(text) {
		return yamlKey.Match(text)
	}
	d := jx.DecodeBytes(text)
	if d.Next() == jx.Array {
		return true
	}
	settled := errors.New("a telling key was found")
	_ = d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		found = string(key) == "items" || string(key) == "kind" || string(key) == "apiVersion"
		if found || string(key) == "hosts" {
			return settled
		}
		return d.Skip()
	})
	return found
}

// Parse reads what kubectl get printed.
func Parse(text []byte, converter *objects.Converter) (Snapshot, error) {
	all, err := converter.ReadList(text)
	if err != nil {
		return Snapshot{}, fmt.Errorf("reading the list of Kubernetes objects: %w", err)
	}
	counts := map[*objects.Kind]int{}
	for _, object := range all {
		counts[object.Kind()]++
	}
	if counts[objects.Nodes] == 0 || counts[objects.Pods] == 0 { // with no pods, every node would look free
		return Snapshot{}, fmt.Errorf("the list has %d nodes and %d pods: make it with %s",
			counts[objects.Nodes], counts[objects.Pods], ListCommand)
	}
	s := Of(all)
	s.saved = true
	return s, nil
}

// guessesJobs reports whether the snapshot is a list that was made without Jobs. No plan for a list is ever applied,
// so it may move their pods unseen.
func (s Snapshot) guessesJobs() bool { return s.saved && s.Count(objects.Jobs) == 0 }

// Doubts returns a warning for each sign that the snapshot is a list of only part of a cluster.
func (s Snapshot) Doubts() (warnings []string) {
	if !s.saved {
		return nil
	}
	namespaces, nodes, strays := map[string]int{}, map[string]int{}, 0
	for pod := range objects.All[*objects.Pod](s.Inventory, objects.Pods) {
		namespaces[pod.Namespace()]++
		if s.Node(pod.Node) != nil {
			nodes[pod.Node]++
		} else if pod.Node != "" {
			strays++
		}
	}
	const unseen = "the list looks partial: %s. A node that the plan frees or fills may run pods that are not in it. " +
		"Make it with -A and no selector"
	switch {
	case len(namespaces) == 1:
		warnings = append(warnings, fmt.Sprintf(unseen, "all its pods are of one namespace"))
	case namespaces[metav1.NamespaceSystem] == 0:
		warnings = append(warnings, fmt.Sprintf(unseen, "it has no pod of kube-system"))
	case len(nodes) == 1 && s.Count(objects.Nodes) > 1:
		warnings = append(warnings, fmt.Sprintf(unseen, "all its pods are on one node"))
	}
	if strays > 0 {
		warnings = append(warnings, fmt.Sprintf("the list looks partial: it lacks the nodes of %d of its pods, "+
			"so affinity and spread do not count those", strays))
	}
	return warnings
}
