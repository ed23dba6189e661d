package wire

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
)

// A recording keeps its hosts and its constraints as the API spells them.

// FleetVersion is the version of a SavedFleet.
const FleetVersion = 1

// SavedFleet is a file of hosts.
type SavedFleet[Host any] struct {
	Version int    `json:"berth_fleet"`
	Hosts   []Host `json:"hosts"`
}

// ReadFleet returns the hosts of a SavedFleet. It returns none, and no error, if the text is something else.
func ReadFleet(text []byte) (resources []string, hosts []cluster.Host, err error) {
	var saved SavedFleet[json.RawMessage]
	_ = json.Unmarshal(text, &saved) // what is not JSON has no version
	if saved.Version == 0 {
		return nil, nil, nil
	}
	if saved.Version != FleetVersion {
		return nil, nil, fmt.Errorf("it has version %d, which needs a later Berth", saved.Version)
	}
	body, err := json.Marshal(map[string]any{"hosts": saved.Hosts})
	if err != nil {
		return nil, nil, err
	}
	decoder := Decoder{Limits: DefaultLimits}
	decoder.Limits.BodyBytes = math.MaxInt64
	decoder.Limits.Resources = cluster.MaxResources
	request, err := decoder.Plan(body)
	if err != nil {
		return nil, nil, err
	}
	for _, h := range request.State.Hosts() {
		hosts = append(hosts, *request.State.Host(h))
	}
	return slices.Clone(request.State.Resources), hosts, nil
}

// Constraints writes a task's constraints as one object. It leaves out MaxPerHost.
func Constraints(c cluster.Constraints) api.Constraints {
	if len(c.HostSelector) > 0 {
		c.HostAffinity = c.HostAffinity.And(cluster.Choice{c.HostSelector})
	}
	return writeConstraints(&c)
}

// ReadConstraints reads what Constraints wrote.
func ReadConstraints(text []byte) (*cluster.Constraints, error) {
	decoder := Decoder{Limits: DefaultLimits}
	decoder.reset(text)
	c := decoder.sharedConstraints()
	return c, decoder.finish()
}
