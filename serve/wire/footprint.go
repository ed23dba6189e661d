package wire

import "github.com/berth/berth/serve/memory"

// claimEvery is how many bytes of a body are read between two claims.
const claimEvery = 16 << 10

// footprint is about the memory that the decoder holds, with what it will need to make a state of what it has read.
func (d *Decoder) footprint() int {
	const (
		// These are for a State's records and indexes, and the set of IDs.
		perHost, perTask = 600, 120
		// A host has so many vectors there, and an entry of some constraints takes so many bytes.
		vectorsOfHost, perEntry = 4, 160
		amountBytes, listBytes  = 8, 24
	)
	a := &d.amounts
	// An arena doubles, and its earlier arrays stay in use.
	arenas := 2 * (memory.OfList(d.tasks) + memory.OfList(d.usages) + memory.OfList(d.works) +
		memory.OfList(d.queues) + memory.OfList(d.labels) + memory.OfList(d.numbers) + memory.OfList(d.cardUse) +
		memory.OfList(d.samples))
	lists := memory.OfList(d.listings) + memory.OfList(d.hostMaps) + memory.OfList(d.running) +
		memory.OfList(d.runningMaps) + memory.OfList(a.entries) + memory.OfList(a.links)
	values := max(cap(a.dense), len(a.names)*(int(a.last)+vectorsOfHost*len(d.listings)))
	state := perHost*cap(d.listings) + perTask*cap(d.running) + listBytes*int(a.last)
	// No more text is kept than has been read, but for that of constraints, which is also their key.
	text := d.at + 2*d.sharing.textBytes + perEntry*d.sharing.entries
	return arenas + lists + amountBytes*values + state + text
}

// claimNowAndThen is called for each host, task and rule. It stops the reading if there is no memory or time to go on.
func (d *Decoder) claimNowAndThen() {
	if d.at >= d.claimAt {
		d.claim()
	}
}

func (d *Decoder) claim() {
	d.claimAt = d.at + claimEvery
	if d.Claim == nil || !d.ok() {
		return
	}
	d.refusal = d.Claim(d.footprint())
	if d.refusal != nil {
		d.fail("%v", d.refusal)
	}
}

// finish returns the fault, if there was one or the body goes on after its value.
func (d *Decoder) finish() error {
	d.claim()
	if d.refusal != nil {
		return d.refusal
	}
	return d.reader.finish()
}
