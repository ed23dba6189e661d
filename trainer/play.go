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

const (
	// certain is the probability above which a choice is not learned from: its gradient is next to nothing.
	certain = 0.995
	// summaryRows is the most rows of a decision that the critic's summary is taken over.
	summaryRows = 16
)

// play records one of PPO's rollouts. It can be used again, and then needs no new memory.
type play struct {
	*run
	trajectory
	result  *scenario.Result
	sampler sampler
	// drawn counts the choices.
	drawn int

	// summaries is the critic's input for each state, and valueTargets what it is fitted to.
	summaries    []float32
	valueTargets []nn.Choice
	// choices is those that the policy learns from. kept says where each is in rows, which are standardised.
	choices []nn.Choice
	kept    []keptChoice
	rows    []float32

	likeliest []int
	scratch   nn.Scratch
}

// keptChoice places a choice in its play.
type keptChoice struct {
	// state indexes the play's states. Its input is rows[from:to].
	state, from, to int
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
	p.sampler.rng = rng
	p.sampler.temperature = float32(p.Temperature)
	p.sampler.entropy = 0
	p.drawn = 0
	p.rewards = p.rewards[:0]
	p.states = p.states[:0]
	p.summaries = p.summaries[:0]
	p.choices = p.choices[:0]
	p.kept = p.kept[:0]
	p.rows = p.rows[:0]
}

// act draws each choice of a decision, and records it.
func (p *play) act(_ context.Context, d *decide.Decision, scores []float32) error {
	m := d.Encoded()
	step := len(p.rewards)
	if len(p.states) == 0 || p.states[len(p.states)-1].step < step {
		p.states = append(p.states, state{step: step})
		p.summaries = appendSummary(p.summaries, m, p.Scale)
	}
	s := &p.sampler
	s.perturb(scores)
	for start, end := range d.Choices {
		taken := decide.Best(scores[start:end])
		s.entropy += float64(nn.Softmax(s.logits[start:end], s.probs[start:end]))
		p.drawn++
		switch {
		case s.probs[start+taken] > certain:
		case p.Schema.Flat():
			options := slices.Clone(m.Candidates[start:end])
			p.rows = append(p.rows, m.Data...)
			p.keep(nn.Choice{Options: options, Taken: taken, LogProb: s.logits[start+taken]})
		default:
			p.keepLikeliest(m, start, end, start+taken)
		}
	}
	return nil
}

// keepLikeliest keeps the row that was taken and its likeliest rivals, as if there had been no others.
func (p *play) keepLikeliest(m *feature.Matrix, start, end, taken int) {
	logProbs, probs := p.sampler.logits, p.sampler.probs
	p.likeliest = highest(p.likeliest, logProbs[start:end], taken-start, p.Rivals)
	p.rows = append(p.rows, m.Row(taken)...)
	rivals := 0.0 // their probability
	for _, option := range p.likeliest {
		p.rows = append(p.rows, m.Row(start+option)...)
		rivals += float64(probs[start+option])
	}
	logProb := float64(logProbs[taken]) - math.Log(float64(probs[taken])+rivals)
	p.keep(nn.Choice{LogProb: float32(logProb)})
}

// keep records a choice whose input is the rows added since the last one.
func (p *play) keep(choice nn.Choice) {
	from := 0
	if len(p.kept) > 0 {
		from = p.kept[len(p.kept)-1].to
	}
	p.Scale.Standardise(p.rows[from:])
	p.choices = append(p.choices, choice)
	p.kept = append(p.kept, keptChoice{state: len(p.states) - 1, from: from, to: len(p.rows)})
}

// highest returns, in buffer's memory, the indices of the n highest values but for one, the highest first.
func highest(buffer []int, values []float32, except, n int) []int {
	top := buffer[:0]
	for i, value := range values {
		if i == except || (len(top) == n && value <= values[top[n-1]]) {
			continue
		}
		if len(top) < n {
			top = append(top, i)
		}
		at := len(top) - 1
		for ; at > 0 && values[top[at-1]] < value; at-- {
			top[at] = top[at-1]
		}
		top[at] = i
	}
	return top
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

// appendChoices appends the policy's samples, each with the advantage of its step.
func (p *play) appendChoices(samples []nn.Sample) []nn.Sample {
	for i, kept := range p.kept {
		p.choices[i].Target = float32(p.states[kept.state].advantage)
		samples = append(samples, nn.Sample{Input: p.rows[kept.from:kept.to], Choices: p.choices[i : i+1]})
	}
	return samples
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
