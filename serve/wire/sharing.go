package wire

import (
	"crypto/sha256"
	"encoding/json"
	"runtime"
	"strings"
	"sync"
	"weak"

	"github.com/berth/berth/env/cluster"
)

// sharing remembers the constraints of one request by their text, so that each is decoded once.
type sharing struct {
	byText map[string]*cluster.Constraints
	joined map[partsKey]*cluster.Constraints
	// entries counts towards maxEntries, and rules towards the maxRules of the object that is being read.
	entries, rules int
	// textBytes is the length of all the keys of byText.
	textBytes int
}

// constraintParts is the three fields of a task that make up its Constraints.
type constraintParts struct {
	object     *cluster.Constraints
	maxPerHost int
	selector   cluster.Labels
	// selectorText is the selector as the request wrote it.
	selectorText []byte
}

type partsKey struct {
	object       *cluster.Constraints
	maxPerHost   int
	selectorText string
}

func (d *Decoder) constraintPart(parts *constraintParts, key string) {
	switch key {
	case "constraints":
		parts.object = d.sharedConstraints()
	case "max_per_host":
		parts.maxPerHost = d.count(1, maxCount)
	case "host_selector":
		from := d.at
		parts.selector = d.labelMap()
		parts.selectorText = d.text[from:d.at]
	}
}

// sharedConstraints reads a constraints object, unless the request has had the same text before.
func (d *Decoder) sharedConstraints() *cluster.Constraints {
	from := d.at
	text := d.value()
	if !d.ok() {
		return nil
	}
	if c := d.sharing.byText[string(text)]; c != nil {
		return c
	}
	d.at = from
	c := intern(d.constraints())
	if d.sharing.byText == nil {
		d.sharing.byText = map[string]*cluster.Constraints{}
	}
	d.sharing.byText[string(text)] = c
	d.sharing.textBytes += len(text)
	return c
}

// joinConstraints returns the Constraints that some parts make up, or nil if there are none.
func (d *Decoder) joinConstraints(parts *constraintParts) *cluster.Constraints {
	s := &d.sharing
	if parts.maxPerHost == 0 && len(parts.selector) == 0 {
		return parts.object
	}
	if c := s.joined[partsKey{parts.object, parts.maxPerHost, string(parts.selectorText)}]; c != nil {
		return c
	}
	d.countEntries(1 + len(parts.selector))
	c := new(cluster.Constraints)
	if parts.object != nil {
		*c = *parts.object
	}
	c.MaxPerHost = parts.maxPerHost
	c.HostSelector = cluster.SelectorOf(sortedLabels(parts.selector))
	c = intern(c)
	if s.joined == nil {
		s.joined = map[partsKey]*cluster.Constraints{}
	}
	s.joined[partsKey{parts.object, parts.maxPerHost, string(parts.selectorText)}] = c
	return c
}

// interned has a weak pointer to every Constraints that is in use, by its digest.
var interned sync.Map

// intern returns the one value that equals c, in this request and in all that a cluster keeps.
// It does for Constraints what the package unique does for comparable types.
func intern(c *cluster.Constraints) *cluster.Constraints {
	text, _ := json.Marshal(c) // strings, whole numbers and lists of them always encode
	digest := sha256.Sum256(text)
	if known, ok := interned.Load(digest); ok {
		if equal := known.(weak.Pointer[cluster.Constraints]).Value(); equal != nil {
			return equal
		}
	}
	pointer := weak.Make(c)
	interned.Store(digest, pointer)
	runtime.AddCleanup(c, func(digest [sha256.Size]byte) { interned.CompareAndDelete(digest, pointer) }, digest)
	return c
}

// ownString reads a string that will outlast the request, and so must not keep a block of other strings in memory.
func (d *Decoder) ownString() string { return strings.Clone(d.string()) }

// ownName is ownString for a string that may not be empty.
func (d *Decoder) ownName() string { return strings.Clone(d.name()) }

// OwnLabels copies labels out of a request's memory.
func OwnLabels(labels cluster.Labels) cluster.Labels {
	if len(labels) == 0 {
		return nil
	}
	own := make(cluster.Labels, len(labels))
	for i, label := range labels {
		own[i] = cluster.Label{Key: strings.Clone(label.Key), Value: strings.Clone(label.Value)}
	}
	return own
}
