package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload/formats"
	"github.com/berth/berth/serve/kube/objects"
	"github.com/berth/berth/serve/wire"
)

// fleetFile keeps the nodes of the moment at which there were most. A replay on fewer would refuse pods, and one on all
// that there ever were would spread pods further than any scheduler could have.
type fleetFile struct {
	path  string
	hosts int
}

// openFleet returns the file that goes with a trace. It refuses one that is something else.
func openFleet(trace string) (*fleetFile, error) {
	f := &fleetFile{path: formats.FleetBeside(trace)}
	text, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return nil, err
	}
	var saved wire.SavedFleet[json.RawMessage]
	if json.Unmarshal(text, &saved) != nil || saved.Version != wire.FleetVersion {
		return nil, fmt.Errorf(
			"%s exists and is not a recorded fleet, so it is left as it is: choose another --out", f.path)
	}
	f.hosts = len(saved.Hosts)
	return f, nil
}

// save writes the inventory's nodes, less their daemons, unless the file has more. A nil file takes nothing.
func (f *fleetFile) save(inventory *objects.Inventory) error {
	if f == nil || inventory.Count(objects.Nodes) < max(f.hosts, 1) {
		return nil
	}
	resources, listings := inventory.EmptyListings()
	for i := range listings {
		listings[i].Unschedulable = false
		listings[i].Restrictions.Taints = slices.DeleteFunc(slices.Clone(listings[i].Restrictions.Taints), passing)
	}
	var s cluster.State
	if err := s.Reset(resources, listings); err != nil {
		return err
	}
	f.hosts = len(listings)
	saved := wire.SavedFleet[api.Host]{Version: wire.FleetVersion, Hosts: wire.Hosts(&s)}
	return replace(f.path, func(file io.Writer) error { return json.NewEncoder(file).Encode(saved) })
}

// passing reports whether a taint tells of a node's state at one moment, such as a cordon, and not of what it is for.
func passing(t cluster.Taint) bool {
	return strings.HasPrefix(t.Key, "node.kubernetes.io/") || objects.IsRemoval(t.Key) ||
		t.Key == "DeletionCandidateOfClusterAutoscaler"
}
