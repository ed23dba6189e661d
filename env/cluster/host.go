package cluster

// Host is a machine or node. The State records what runs on it.
type Host struct {
	ID string
	Offer
	Labels Labels
	// Unschedulable closes the host to new tasks, like a Kubernetes cordon.
	Unschedulable bool
	// Unlisted, if not nil, is load that no task accounts for. It keeps the host in use, and cannot be moved.
	Unlisted Vector
	// UnlistedCards, if not nil, is the use of each card that no task accounts for.
	UnlistedCards []int64
	// Usage, if not nil, is what the whole host was measured to use.
	Usage Vector

	// Each of these may be nil.
	Restrictions *Restrictions
	Queue        *Queue
	// Online is what the host's online services use now and will use.
	Online *Forecast
}

// Offer is what hosts of one kind have in common.
type Offer struct {
	Capacity Vector
	// Cards counts the GPU cards of a host that lists them. It then equals the capacity of CardResource.
	Cards int
	// Power is nil when it is not known. DefaultPower then applies.
	Power Power
	// Price is for an hour, in any one currency.
	Price Optional
}

// Restrictions is what keeps tasks off a host, besides its labels and its room.
type Restrictions struct {
	Taints []Taint
	// Daemons run for the host's own sake. Their labels, ports and rules count as those of a task do, but they
	// neither move nor keep the host in use. What they request has been taken out of its Capacity.
	Daemons []*Constraints
	// AttachLimits is the most volumes of each driver that the host can attach.
	AttachLimits map[string]int
}

var unrestricted Restrictions

func (h *Host) restrictions() *Restrictions {
	if h.Restrictions == nil {
		return &unrestricted
	}
	return h.Restrictions
}

// base is the load of one resource that the host has besides its tasks.
func (h *Host) base(resource int) int64 {
	if h.Online == nil {
		return h.Unlisted.At(resource)
	}
	return h.Unlisted.At(resource) + h.Online.Steps[0][resource]
}

// Listing is a host and the tasks that run on it.
type Listing struct {
	Host
	Tasks []Running
}

// HostIndex names a host of a State. It stays the same for as long as the host is there.
type HostIndex int32

// NoHost stands where there is no host.
const NoHost HostIndex = -1

// HostSet is some of a State's hosts.
type HostSet []uint64

// NewHostSet returns an empty set that can hold any host that s has now.
func NewHostSet(s *State) HostSet { return make(HostSet, (s.Slots()+63)/64) }

// Add puts a host in the set.
func (set HostSet) Add(h HostIndex) { set[h>>6] |= 1 << (h & 63) }

// Has reports whether a host is in the set.
func (set HostSet) Has(h HostIndex) bool { return set[h>>6]&(1<<(h&63)) != 0 }
