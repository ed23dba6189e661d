package feature

import (
	"slices"

	"github.com/berth/berth/env/cluster"
)

// These are the usual shortlists. A decision either ranks waiting tasks, and then all its actions are Next, or it
// places one task, and then Wait comes last if it is on offer.

// NeverWait leaves out Wait.
func NeverWait(in *Input) []cluster.Action {
	if last := len(in.Actions) - 1; last >= 0 && in.Actions[last].Verb == cluster.Wait {
		return in.Actions[:last]
	}
	return in.Actions
}

// NeverRank leaves the order of waiting tasks to the scenario.
func NeverRank(in *Input) []cluster.Action {
	if len(in.Actions) > 0 && in.Actions[0].Verb == cluster.Next {
		return in.Actions[:0]
	}
	return in.Actions
}

// HostsOnly neither waits nor ranks.
func HostsOnly(in *Input) []cluster.Action {
	if len(NeverRank(in)) == 0 {
		return in.Actions[:0]
	}
	return NeverWait(in)
}

// LastingHosts leaves out Wait, and the hosts whose online services would squeeze the task before it ends.
func LastingHosts(in *Input) []cluster.Action {
	return slices.DeleteFunc(NeverWait(in), func(a cluster.Action) bool {
		return a.Verb == cluster.Place && !a.Task.Request.Within(in.State.FreeFor(a.Host, a.Task.Lifetime.Seconds))
	})
}

// LastingHostsOrWait is LastingHosts, with Wait if the task may be passed over in favour of others.
func LastingHostsOrWait(in *Input) []cluster.Action {
	hosts := LastingHosts(in)
	if len(hosts) == 0 || hosts[0].Verb != cluster.Place || in.LastTurn || len(in.Waiting) < 2 {
		return hosts
	}
	return append(hosts, cluster.Action{Verb: cluster.Wait, Task: hosts[0].Task})
}
