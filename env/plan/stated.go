package plan

import (
	"math"

	"github.com/berth/berth/env/decide"
)

// ruleOutEnding overrules a model on each host whose tasks all say that they end before its moves would have paid. A
// model makes little of stated ends, and would move an old task that has a minute left. The reverse does not hold: a
// long stated run proves no saving, since new tasks may soon need the host again.
func (p *paying) ruleOutEnding(decision *decide.Decision, scores []float32) {
	if _, isModel := decide.As[*decide.Model](p.policy); !isModel || p.Unaided {
		return
	}
	const overdueSeconds = 1 // what a task states once it has outrun its time, when it may well run on
	s := p.state
	for i, trade := range decision.Trades {
		h := decision.Actions[i].Host
		left := s.LastEnd(h).Value - s.Now
		if s.AllTimed(h) && left > overdueSeconds && left < trade.PaybackSeconds {
			scores[i] = -math.MaxFloat32
		}
	}
}
