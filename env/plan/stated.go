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
	s := p.state
	for i, trade := range decision.Trades {
		if h := decision.Actions[i].Host; s.AllTimed(h) && s.LastEnd(h).Value-s.Now < trade.PaybackSeconds {
			scores[i] = -math.MaxFloat32
		}
	}
}
