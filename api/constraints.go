package api

// Constraints is where a task may run, and how the rules of other tasks see it. The rules have the meaning that
// they have in Kubernetes, with hosts for nodes and tasks for pods.
type Constraints struct {
	// Namespace and Labels are what other tasks' rules select the task by.
	Namespace string            `json:"namespace,omitempty"`
	Labels    map[string]string `json:"labels,omitempty"`
	// Terminating marks a task that is on its way out. Spread and the floor do not count it.
	Terminating bool `json:"terminating,omitempty"`

	HostAffinity     HostAffinity `json:"host_affinity,omitzero"`
	Tolerations      []Toleration `json:"tolerations,omitempty"`
	TaskAffinity     TaskAffinity `json:"task_affinity,omitzero"`
	TaskAntiAffinity TaskAffinity `json:"task_anti_affinity,omitzero"`
	TopologySpread   []Spread     `json:"topology_spread,omitempty"`

	// Service names the replicas that stand in for each other. SpreadFloor says how far apart they are kept:
	// "zones", which is the default, "hosts" or "off".
	Service     string `json:"service,omitempty"`
	SpreadFloor string `json:"spread_floor,omitempty"`

	HostPorts []Port   `json:"host_ports,omitempty"`
	Volumes   []Volume `json:"volumes,omitempty"`
	// DeviceHosts selects the hosts that have the right devices for the task. A host must match one entry.
	DeviceHosts []Selector `json:"device_hosts,omitempty"`
	// Unmet names something that the task needs and no host has.
	Unmet string `json:"unmet,omitempty"`
}

// Selector matches the hosts or tasks that meet all of its parts. An empty one matches everything.
type Selector struct {
	MatchLabels      map[string]string `json:"match_labels,omitempty"`
	MatchExpressions []Requirement     `json:"match_expressions,omitempty"`
	// MatchFields is for hosts. Its key is "id", and its operator "In" or "NotIn".
	MatchFields  []Requirement `json:"match_fields,omitempty"`
	MatchNothing bool          `json:"match_nothing,omitempty"`
}

// Requirement tests one label.
type Requirement struct {
	Key string `json:"key"`
	// Operator is "In", "NotIn", "Exists", "DoesNotExist", "Gt" or "Lt".
	Operator string   `json:"operator"`
	Values   []string `json:"values,omitempty"`
}

// HostAffinity draws a task to some hosts.
type HostAffinity struct {
	// Required is alternatives, of which a host must match one.
	Required  []Selector       `json:"required,omitempty"`
	Preferred []PreferredHosts `json:"preferred,omitempty"`
}

// PreferredHosts is a soft rule for hosts. Weight is from 1 to 100.
type PreferredHosts struct {
	Weight     int      `json:"weight"`
	Preference Selector `json:"preference"`
}

// TaskAffinity draws a task to other tasks or, as anti-affinity, keeps it from them.
type TaskAffinity struct {
	Required  []Term `json:"required,omitempty"`
	Preferred []Term `json:"preferred,omitempty"`
}

// Term selects tasks, and says what it means to be near them.
type Term struct {
	LabelSelector Selector `json:"label_selector"`
	// TopologyKey is a label of hosts. Hosts that have the same value for it are near each other.
	TopologyKey string `json:"topology_key"`
	// Namespaces is where to look. Empty means the task's own, unless AnyNamespace.
	Namespaces   []string `json:"namespaces,omitempty"`
	AnyNamespace bool     `json:"any_namespace,omitempty"`
	// Weight is from 1 to 100. Only a preferred term has one.
	Weight int `json:"weight,omitempty"`
}

// Spread keeps the number of selected tasks about equal over the values of a host label.
type Spread struct {
	LabelSelector Selector `json:"label_selector"`
	TopologyKey   string   `json:"topology_key"`
	MaxSkew       int      `json:"max_skew"`
	// WhenUnsatisfiable is "DoNotSchedule", which is the default, or "ScheduleAnyway".
	WhenUnsatisfiable string `json:"when_unsatisfiable,omitempty"`
	MinDomains        int    `json:"min_domains,omitempty"`
	// Each policy is "Honor" or "Ignore". By default affinity is honoured, and taints are ignored.
	HostAffinityPolicy string `json:"host_affinity_policy,omitempty"`
	HostTaintsPolicy   string `json:"host_taints_policy,omitempty"`
}

// Taint keeps tasks off a host unless they tolerate it.
type Taint struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
	// Effect is "NoSchedule", "NoExecute" or "PreferNoSchedule".
	Effect string `json:"effect"`
}

// Toleration lets a task pass some taints. An empty Key or Effect stands for any.
type Toleration struct {
	Key string `json:"key,omitempty"`
	// Operator is "Equal", which is the default, or "Exists".
	Operator string `json:"operator,omitempty"`
	Value    string `json:"value,omitempty"`
	Effect   string `json:"effect,omitempty"`
}

// Port is a port of the host that a task listens on.
type Port struct {
	Port int `json:"port"`
	// Protocol is "TCP", which is the default, "UDP" or "SCTP".
	Protocol string `json:"protocol,omitempty"`
	// HostIP is empty for all of the host's addresses.
	HostIP string `json:"host_ip,omitempty"`
}

// Volume is storage that a task attaches. Tasks on one host that give the same ID share one attachment.
type Volume struct {
	ID string `json:"id"`
	// Driver is whose attach limit the volume counts against.
	Driver string `json:"driver,omitempty"`
	// Hosts selects where the volume can be reached from. A host must match one entry, if there are any.
	Hosts []Selector `json:"hosts,omitempty"`
	// Exclusive means that only one task may use it.
	Exclusive bool `json:"exclusive,omitempty"`
}
