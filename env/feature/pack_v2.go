package feature

import "github.com/berth/berth/env/cluster"

// The columns of PackV2. docs/models.md explains each.
//
// No resource is known by its name. Of those that every host has, "first" is the one that the fleet is shortest of,
// and "second" the next. "Rare" is the one that it is shortest of among the others, such as GPUs.
const (
	// The fleet.
	colFleetFirst = iota
	colFleetSecond
	colFleetRare
	colHasRare
	colHasCards
	colRunsFull
	colSpareHosts

	// The task, as shares of the host.
	colTakesFirst
	colTakesSecond
	colTakesRare

	// The host, once the task is on it.
	colLeftFirst
	colLeftSecond
	colLeftRare
	colLeftLeast
	colUnaskedRare
	colStrandedFirst
	colStrandedSecond
	colStrandedRare
	colStrandsFirst
	colStrandsSecond
	colStrandsRare
	colLargeBefore
	colLargeAfter
	colTasks
	colOrder

	// The kind of host.
	colOpens
	colSize
	colHoldsLoad
	colCost
	colCostOfLoad
	colCostOfTask
	colSpendsFirst
	colSpendsSecond
	colSpendsRare

	// Its GPU cards.
	colCardLeft
	colSharesCard
	colFragments
	colAddsFragments

	// Times.
	colLifetimeStated
	colLifetimeLearned
	colLifetime
	colAgeKnown
	colOldest
	colTotalAge
	colLifetimeOverAge
	colRunOverAge
	colEndKnown
	colAllTimed
	colUntilEmpty
	colLifetimeOverEnd
	colExtends

	// Emptying a host, or waiting.
	colWaits
	colEmpties
	colMakesRoom
	colReplaces
	colAgeOverPayback
	colEndOverPayback
	colYoungTasks
	colSpareAfter
	colRecentLoad
	colLongerLoad
	colEndings
	colSinceOpened
	colHostsInUse

	packV2Width
)

// PackV2 describes a host after one task is placed on it, or a host that could be emptied. Each column is one
// measurement, free of units. Shares are given as square roots and ratios as logarithms, so that small ones can be told
// apart. What a column is worth, and its scale, are the model's to learn. One that does not apply is 0.
var PackV2 = &Schema{
	Name:    "pack",
	Version: 2,
	Columns: []string{
		colFleetFirst:      "fleet_first",
		colFleetSecond:     "fleet_second",
		colFleetRare:       "fleet_rare",
		colHasRare:         "has_rare",
		colHasCards:        "has_cards",
		colRunsFull:        "runs_full",
		colSpareHosts:      "spare_hosts",
		colTakesFirst:      "takes_first",
		colTakesSecond:     "takes_second",
		colTakesRare:       "takes_rare",
		colLeftFirst:       "left_first",
		colLeftSecond:      "left_second",
		colLeftRare:        "left_rare",
		colLeftLeast:       "left_least",
		colUnaskedRare:     "unasked_rare",
		colStrandedFirst:   "stranded_first",
		colStrandedSecond:  "stranded_second",
		colStrandedRare:    "stranded_rare",
		colStrandsFirst:    "strands_first",
		colStrandsSecond:   "strands_second",
		colStrandsRare:     "strands_rare",
		colLargeBefore:     "large_before",
		colLargeAfter:      "large_after",
		colTasks:           "tasks",
		colOrder:           "order",
		colOpens:           "opens",
		colSize:            "size",
		colHoldsLoad:       "holds_load",
		colCost:            "cost",
		colCostOfLoad:      "cost_of_load",
		colCostOfTask:      "cost_of_task",
		colSpendsFirst:     "spends_first",
		colSpendsSecond:    "spends_second",
		colSpendsRare:      "spends_rare",
		colCardLeft:        "card_left",
		colSharesCard:      "shares_card",
		colFragments:       "fragments",
		colAddsFragments:   "adds_fragments",
		colLifetimeStated:  "lifetime_stated",
		colLifetimeLearned: "lifetime_learned",
		colLifetime:        "lifetime",
		colAgeKnown:        "age_known",
		colOldest:          "oldest",
		colTotalAge:        "total_age",
		colLifetimeOverAge: "lifetime_over_age",
		colRunOverAge:      "run_over_age",
		colEndKnown:        "end_known",
		colAllTimed:        "all_timed",
		colUntilEmpty:      "until_empty",
		colLifetimeOverEnd: "lifetime_over_end",
		colExtends:         "extends",
		colWaits:           "waits",
		colEmpties:         "empties",
		colMakesRoom:       "makes_room",
		colReplaces:        "replaces",
		colAgeOverPayback:  "age_over_payback",
		colEndOverPayback:  "end_over_payback",
		colYoungTasks:      "young_tasks",
		colSpareAfter:      "spare_after",
		colRecentLoad:      "recent_load",
		colLongerLoad:      "longer_load",
		colEndings:         "endings",
		colSinceOpened:     "since_opened",
		colHostsInUse:      "hosts_in_use",
	},
	Trades:    true,
	Shortlist: hostsInUseFirst,
	Enough:    hasEnoughHosts,
	Fill:      fillPackV2,
}

type packV2Row = [packV2Width]float32

func fillPackV2(m *Matrix, in *Input) {
	switch {
	case len(in.Actions) == 0:
	case in.Actions[0].Verb == cluster.Place:
		m.placement.fill(m, in)
	default:
		fillTrades(m, in)
	}
}

// mostOctaves bounds the logarithm of a ratio. Past it, one side is as good as nothing.
const mostOctaves = 10

// withinOctaves keeps the logarithm of a ratio within mostOctaves.
func withinOctaves(octaves float32) float32 { return clip(octaves, -mostOctaves, mostOctaves) }

// signedRoot is the square root of a number's size, with its sign.
func signedRoot(x float32) float32 {
	if x < 0 {
		return -root(-x)
	}
	return root(x)
}
