package wire

import (
	"math"

	"github.com/berth/berth/api"
	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/serve/advisor"
)

// PlacementReply writes the reply of POST /v1/placements.
func PlacementReply(result *advisor.PlaceResult) *api.PlacementReply {
	reply := &api.PlacementReply{
		Policy:     writePolicy(result.Decider),
		Placements: writePlacements(result.Placements, result.Timed),
	}
	if result.Timed {
		reply.Order = orEmpty(result.Order)
	}
	return reply
}

// PlanReply writes the reply of POST /v1/plans.
func PlanReply(result *advisor.PlanResult) *api.PlanReply {
	return &api.PlanReply{
		Policy:             writePolicy(result.Decider),
		Moves:              each(result.Moves, writeMove),
		FreedHosts:         orEmpty(result.Freed),
		StartedHosts:       orEmpty(result.Started),
		AddedHosts:         each(result.Added, writeAdded),
		IdleHosts:          orEmpty(result.Idle),
		OverloadedHosts:    orEmpty(result.Overloaded),
		WattsSaved:         round(result.WattsSaved, 1),
		SavingPerHour:      round(result.Saving, 6),
		SavingBoundPerHour: round(result.Bound, 6),
		CostBasis:          string(result.Basis),
		KeptHosts:          each(result.Kept, writeRejection),
		Warnings:           result.Warnings,
	}
}

// Decision writes one record of the advisor's log.
func Decision(record advisor.Record) api.Decision {
	return api.Decision{
		ID:         record.ID,
		Time:       record.Time,
		Source:     record.Source,
		Policy:     writePolicy(record.Decider),
		Summary:    record.Summary,
		Placements: writePlacements(record.Placements, record.Timed),
		Moves:      each(record.Moves, writeMove),
		Cluster:    record.Cluster,
		DryRun:     record.DryRun,
		Omitted:    record.Omitted,
	}
}

// Decisions writes the reply of GET /v1/decisions.
func Decisions(found advisor.Found) api.Decisions {
	return api.Decisions{
		Decisions:  each(found.Records, Decision),
		Matching:   found.Matching,
		Remembered: found.Remembered,
		Forgotten:  found.Forgotten,
	}
}

// round keeps so many decimals.
func round(value float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	rounded := math.Round(value*scale) / scale
	if rounded == 0 {
		return 0 // and not -0
	}
	return rounded
}

// orEmpty keeps JSON from writing a nil list as null.
func orEmpty(names []string) []string {
	if names == nil {
		return []string{}
	}
	return names
}

// orNull has JSON write no name as null.
func orNull(name string) *string {
	if name == "" {
		return nil
	}
	return new(name)
}

func writePolicy(d advisor.Decider) api.Policy { return api.Policy(d) }

func writeMove(m advisor.Move) api.Move {
	return api.Move{Task: m.Task, From: m.From, To: m.To, Cards: m.Cards.List()}
}

func writeAdded(a advisor.Added) api.AddedHost { return api.AddedHost{ID: a.Host, Offer: a.Offer} }

func writeRejection(r advisor.Rejection) api.Rejection { return api.Rejection(r) }

var statuses = [...]string{
	decide.Placed:      api.StatusPlaced,
	decide.FitsNowhere: api.StatusFitsNowhere,
	decide.Waiting:     api.StatusWait,
	decide.Refused:     api.StatusRefused,
}

// writePlacements gives each a status only in a scenario where tasks may wait.
func writePlacements(placements []advisor.Placement, timed bool) []api.Placement {
	return each(placements, func(p advisor.Placement) api.Placement {
		written := api.Placement{Task: p.Task, Host: orNull(p.Host), Cards: p.Cards.List(), Reason: p.Reason}
		if timed {
			written.Status = statuses[p.Status]
		}
		if p.Explanation != nil {
			written.Explanation = writeExplanation(p.Explanation)
		}
		return written
	})
}

func writeExplanation(e *advisor.Explanation) *api.Explanation {
	written := &api.Explanation{
		Why:          e.Why,
		Others:       each(e.Others, writeHostCount),
		Alternatives: each(e.Alternatives, func(a advisor.Alternative) api.Alternative { return api.Alternative(a) }),
		Summary:      e.Summary,
		Rejected:     each(e.Rejected, writeRejection),
	}
	if e.Heuristic != "" {
		written.Heuristic = api.Choice{Name: e.Heuristic, Host: orNull(e.HeuristicHost)}
	}
	return written
}

func writeHostCount(count cluster.HostCount) api.HostCount {
	return api.HostCount{Hosts: count.Hosts, Reason: count.Words}
}
