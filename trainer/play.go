package trainer

import (
	"context"
	"math"
	"slices"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

// summaryRows is the most rows of a decision that the critic's summary is taken over.
const summaryRows = 16

// mostMovesInStep is how many of a step's decisions on where a running task goes are drawn and learned from. A plan
// can try thousands, most of which it takes back. The rest get the policy's best choice.
const mostMovesInStep = 6

// play records one of PPO's rollouts. It can be used again, and then needs no new memory.
type play struct {
	*run
	trajectory
	result *scenario.Result
	// choices goes with the states, and tradeChoices with the trades.
	choices, tradeChoices choices
	// movesInStep counts the present step's decisions on where a running task goes.
	movesInStep int
	// summaries is the critic's input for each state, and valueTargets what it is fitted to.
	summaries    []float32
	valueTargets []nn.Choice
	scratch      nn.Scratch
}

// record plays an episode, drawing each action from the present policy, and has the critic value its states.
func (p *play) record(ctx context.Context, episode scenario.Episode, rng workload.Rand) (err error) {
	p.reset(rng)
	addReward := func(reward float64) { p.rewards = append(p.rewards, reward) }
	p.result, err = episode.Play(ctx, p.agent(p.Current, p.act), scenario.Options{Reward: addReward, Sampled: true})
	if err != nil {
		return err
	}
	p.finished = p.result.Finished
	for i, value := range p.Critic.Forward(p.summaries, &p.scratch) {
		p.states[i].value = float64(value)
	}
	return nil
}

func (p *play) reset(rng workload.Rand) {
	p.choices.reset(p.run, rng)
	p.tradeChoices.reset(p.run, rng)
	p.trades = p.trades[:0]
	p.rewards = p.rewards[:0]
	p.states = p.states[:0]
	p.summaries = p.summaries[:0]
}

// act draws each choice of a decision, and records it.
func (p *play) act(_ context.Context, d *decide.Decision, scores []float32) error {
	step := len(p.rewards)
	if len(d.Trades) > 0 {
		p.trades = append(p.trades, state{step: step})
		p.tradeChoices.draw(d, scores, len(p.trades)-1)
		return nil
	}
	if len(p.states) == 0 || p.states[len(p.states)-1].step < step {
		p.movesInStep = 0
		p.states = append(p.states, state{step: step})
		p.summaries = appendSummary(p.summaries, d.Encoded(), p.Scale)
	}
	if d.Moving.Task != nil {
		p.movesInStep++
		if p.movesInStep > mostMovesInStep {
			return nil
		}
	}
	p.choices.draw(d, scores, len(p.states)-1)
	return nil
}

// summaryWidth is the length of the summary of rows of a width.
func summaryWidth(width int) int { return 2*width + 1 }

// appendSummary appends what the critic sees of a decision: the mean and the maximum of its standardised rows, and
// the logarithm of their number. Of a long decision it takes evenly spaced rows.
func appendSummary(dst []float32, m *feature.Matrix, scale *nn.Scale) []float32 {
	from := len(dst)
	dst = append(dst, m.Row(0)...)
	dst = append(dst, m.Row(0)...)
	means, maxima := dst[from:][:m.Width], dst[from+m.Width:][:m.Width]
	count := min(m.Rows, summaryRows)
	for i := 1; i < count; i++ {
		for column, value := range m.Row(i * m.Rows / count) {
			means[column] += value
			maxima[column] = max(maxima[column], value)
		}
	}
	for column := range means {
		means[column] /= float32(count)
	}
	scale.Standardise(dst[from:])
	return append(dst, float32(math.Log10(float64(m.Rows))))
}

// appendStates appends the critic's samples.
func (p *play) appendStates(samples []nn.Sample) []nn.Sample {
	width := p.Critic.In()
	p.valueTargets = slices.Grow(p.valueTargets[:0], len(p.states))
	for i, s := range p.states {
		p.valueTargets = append(p.valueTargets, nn.Choice{Target: float32(s.target)})
		samples = append(samples, nn.Sample{Input: p.summaries[i*width:][:width], Choices: p.valueTargets[i:][:1]})
	}
	return samples
}
