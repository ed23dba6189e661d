package why

// rule is how a heuristic chooses a host.
type rule struct {
	// takes follows the words "it takes".
	takes  string
	aspect aspect
	// prefersInUse is true if any host in use comes before an empty one, and blind if no aspect of a host counts.
	prefersInUse, blind bool
}

var (
	fastest = rule{takes: "the fastest host that is free", aspect: finishing}
	first   = rule{takes: "the first host by id that has room", blind: true}
	aligned = rule{takes: "the host whose free resources line up best with the task", aspect: fullness}
)

// heuristics has the rule of each baseline that places tasks, by its name.
var heuristics = map[string]rule{
	"random":      {takes: "any host that has room, at random", blind: true},
	"round-robin": {takes: "each host in turn", blind: true},
	"first-fit":   first,

	"best-fit":          {takes: "the host in use with least room left, or else the largest", prefersInUse: true},
	"cheapest-fit":      {takes: "the fullest in use, or else the cheapest room", aspect: price, prefersInUse: true},
	"most-allocated":    {takes: "the host that would be fullest"},
	"least-allocated":   {takes: "the host that would be emptiest and most even"},
	"dot-product":       aligned,
	"least-stranded":    {takes: "the host where the task strands least", aspect: stranding, prefersInUse: true},
	"fgd":               {takes: "the host where GPU fragments grow least", aspect: stranding},
	"align-by-end-time": {takes: "a host that the task keeps on no longer", aspect: staying, prefersInUse: true},
	"align-by-age":      {takes: "a host that will stay on anyway", aspect: staying, prefersInUse: true},
	"expected-time":     {takes: "the host whose time on the task least extends", aspect: staying, prefersInUse: true},

	"earliest-finish": {takes: "the host on which the task ends first", aspect: finishing},
	"first-idle":      {takes: "the host that is idle first", aspect: finishing},

	"length-age":        fastest,
	"earliest-deadline": fastest,
	"fcfs":              fastest,

	"tight-fit":        {takes: "the host on which least room would go to waste", aspect: stranding},
	"critical-first":   aligned,
	"longest-first":    aligned,
	"least-cost-first": first,
	// The scenarios queue and colocate both have this one.
	"shortest-first": {takes: "the fastest host that is free, or among equals the first by id", blind: true},
}
