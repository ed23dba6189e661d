package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/kube/prom"
)

// Import writes the history that Prometheus has as a recording, and says what that holds. It replaces no file.
func Import(ctx context.Context, client *prom.Client, length time.Duration, path string) (summary string, err error) {
	fleet := &fleetFile{path: formats.FleetBeside(path)}
	for _, file := range []string{path, fleet.path} {
		if _, err := os.Stat(file); err == nil {
			return "", fmt.Errorf("%s exists, so it is left as it is: choose another --out", file)
		}
	}
	past, err := client.History(ctx, length)
	if err != nil {
		return "", err
	}
	dropUnmatchedRules(past)
	converter, inventory := new(objects.Converter), objects.NewInventory()
	for _, node := range past.Nodes {
		inventory.Set(converter.Node(node))
	}
	for _, daemon := range past.Daemons {
		inventory.Set(converter.Pod(daemon))
	}
	h := historyOf(past, converter)
	days := time.Since(past.Start).Hours() / 24
	summary = fmt.Sprintf("Wrote %d pods of %.3g days to %s, and %d nodes to %s.",
		len(h.rows), days, path, len(past.Nodes), fleet.path)
	return summary, errors.Join(fleet.save(inventory), h.save(path))
}

// historyOf returns the pods that are not daemons, in the order in which they came.
func historyOf(past *prom.History, converter *objects.Converter) *history {
	slices.SortFunc(past.Pods, func(a, b *prom.PastPod) int {
		return cmp.Or(a.From.Compare(b.From), strings.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	h := newHistory(past.Start)
	for _, from := range past.Pods {
		pod := converter.Pod(from.Pod)
		if pod.Controller.Daemon() {
			continue
		}
		pod.Began = from.From
		row := h.add(pod, pod.Constraints, formats.PartialPrefix)
		if !from.Until.IsZero() {
			h.end(row, from.Until)
		}
	}
	return h
}

// dropUnmatchedRules drops each rule whose other half Prometheus lacks, since it would keep every pod off: taints if
// it has no tolerations, and selectors of labels that no node is known to have.
func dropUnmatchedRules(past *prom.History) {
	anyTolerates := slices.ContainsFunc(past.Pods, func(p *prom.PastPod) bool { return len(p.Spec.Tolerations) > 0 })
	labelled := map[string]bool{}
	for _, node := range past.Nodes {
		for key := range node.Labels {
			labelled[key] = true
		}
		if !anyTolerates {
			node.Spec.Taints = nil
		}
	}
	for _, pod := range past.Pods {
		maps.DeleteFunc(pod.Spec.NodeSelector, func(key, _ string) bool { return !labelled[key] })
	}
}
