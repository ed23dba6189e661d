// Package nova speaks the external scheduler call of SAP's fork of OpenStack Nova. The call says
// nothing of capacity, so it is answered from a registered cluster.
package nova

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
)

// Call is the part of a request that Berth reads.
type Call struct {
	// Spec is decoded apart, since Berth abstains if it cannot read that, and does not refuse the call.
	Spec  json.RawMessage `json:"spec"`
	Hosts []struct {
		Host string `json:"host"`
	} `json:"hosts"`
	// Weights is what Nova's own weighers gave each host.
	Weights map[string]float64 `json:"weights"`
}

// Read decodes a call that offers from one to so many hosts.
func Read(body []byte, maxHosts int) (*Call, error) {
	// Decoding takes memory for each object and each weight, so a body with far too many is refused unread.
	const specObjects, keysPerObject = 10_000, 8
	mostObjects := 2*maxHosts + specObjects
	if objects := bytes.Count(body, []byte{'{'}); objects > mostObjects {
		return nil, fmt.Errorf("it has %d objects, too many for the limit of %d hosts (max-hosts)", objects, maxHosts)
	}
	if keys := bytes.Count(body, []byte{':'}); keys > keysPerObject*mostObjects {
		return nil, fmt.Errorf("it has %d keys, too many for the limit of %d hosts (max-hosts)", keys, maxHosts)
	}
	call := new(Call)
	if err := json.Unmarshal(body, call); err != nil {
		return nil, err
	}
	if len(call.Hosts) == 0 || len(call.Hosts) > maxHosts {
		return nil, fmt.Errorf("hosts: it offers %d, and must offer from 1 to %d (max-hosts)",
			len(call.Hosts), maxHosts)
	}
	return call, nil
}

// DefaultMargin is more than Nova's ordinary weighers, which spread load and are each worth up to 1, can put between
// two hosts. A weigher for safety, such as that of failed builds, puts far more.
const DefaultMargin = 6

// Leaders returns the offered hosts whose weight is within a margin of the best. Nova's safety outranks packing, so
// Berth chooses only among these. A host that has no weight is among them only if none has one.
func (c *Call) Leaders(margin float64) [][]byte {
	weightOf := func(host string) float64 {
		if weight, given := c.Weights[host]; given {
			return weight
		}
		return math.Inf(-1)
	}
	best := math.Inf(-1)
	for _, h := range c.Hosts {
		best = max(best, weightOf(h.Host))
	}
	leaders := make([][]byte, 0, len(c.Hosts))
	for _, h := range c.Hosts {
		if weightOf(h.Host) >= best-margin {
			leaders = append(leaders, []byte(h.Host))
		}
	}
	return leaders
}

// Reply is the answer to a Call. Nova discards one with any other key, and has nowhere to go with an empty list.
type Reply struct {
	Hosts []string `json:"hosts"`
}

// Reply returns the hosts in the order given, with best first unless it is "".
func (c *Call) Reply(best string) Reply {
	hosts := make([]string, len(c.Hosts))
	for i, h := range c.Hosts {
		hosts[i] = h.Host
	}
	if at := slices.Index(hosts, best); at > 0 && best != "" {
		hosts = slices.Insert(slices.Delete(hosts, at, at+1), 0, best)
	}
	return Reply{Hosts: hosts}
}
