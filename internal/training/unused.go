package training

import (
	"slices"
	"strings"
)

// usedBy lists, for each setting that not all learners use, those that do.
var usedBy = map[string]string{
	"teacher":        "imitation",
	"imitate-scores": "imitation",
	"imitation-rate": "imitation",
	"es-rate":        "es",
	"pairs":          "es",
	"sigma":          "es",
	"sigma-decay":    "es",
	"clip":           "ppo",
	"lambda":         "ppo",
	"rate-decay":     "ppo",
	"entropy-decay":  "ppo",
	"max-gradient":   "ppo",
	"stakes":         "ppo",
	"rivals":         "ppo imitation",
	"ranks":          "ppo imitation",
	"vetoes":         "ppo imitation",
	"epochs":         "ppo imitation",
	"episodes":       "ppo imitation reinforce",
	"siblings":       "ppo reinforce",
	"shared-layers":  "a2c",
	"critic-rate":    "ppo a2c ddpg",
	"tau":            "dqn ddpg",
	"epsilon-steps":  "dqn ddpg q-learning",
	"replay":         "a2c dqn ddpg q-learning",
	"update-every":   "a2c dqn ddpg q-learning",
	"entropy":        "ppo a2c reinforce ddpg",
	"temperature":    "ppo imitation a2c reinforce",
	"rate":           "ppo a2c reinforce dqn ddpg q-learning",
	"discount":       "ppo a2c reinforce dqn ddpg q-learning",
	"batch":          "ppo imitation a2c reinforce dqn ddpg q-learning",
}

// drawnInTraining is the settings that the wide range of training episodes draws for itself.
var drawnInTraining = []string{
	"pack-hosts", "colocate-servers", "colocate-tasks", "colocate-queue", "colocate-memory-binds", "colocate-online",
	"dispatch-vms", "dispatch-tasks", "dispatch-rate", "dispatch-compute-share",
	"dispatch-slowest", "dispatch-fastest", "dispatch-length-deviation",
	"queue-vms", "queue-tasks", "queue-load", "queue-spread",
}

// Unused says, for each setting that makes no difference to what the prepared run learns, why that is.
func (s *Setup) Unused() map[string]string {
	unused := map[string]string{}
	for flag, learners := range usedBy {
		if !slices.ContainsFunc(strings.Fields(learners), s.Job.Uses) {
			unused[flag] = "it is for " + strings.ReplaceAll(learners, " ", ", ") + ", and --algo is " + s.Job.Algo
		}
	}
	if s.Job.Start != nil {
		for _, flag := range []string{"hidden", "tanh", "switch", "switch-units"} {
			unused[flag] = "the run starts from a model; for a new network, give --from scratch"
		}
	}
	if !s.paper && s.Input.Trace == "" {
		for _, flag := range drawnInTraining {
			unused[flag] = "training draws that from a wide range, so only a comparison at the end heeds it"
		}
	}
	return unused
}
