package trainer

import (
	"cmp"
	"math"
	"slices"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

// certain is the probability above which a choice is not learned from: its gradient is next to nothing.
const certain = 0.995

// keptValues bounds the memory that a rollout passes on. Each would otherwise end up with that of the longest episode.
const keptValues = 1 << 22

// choices draws the actions of one of PPO's rollouts, and keeps the choices to learn from.
type choices struct {
	run *run
	sampler
	// taught is true if the choices are a teacher's, and so have no noise.
	taught bool
	// drawn counts the choices, kept or not.
	drawn int

	// kept says where each sample's parts are in rows, which are standardised, and in made.
	kept []keptSample
	rows []float32
	made []nn.Choice

	// answers has the score that was drawn for each logit that drawSigns has met in the present step.
	answers map[float32]float32

	// These are for the present decision: its features, its index among the play's states, and buffers.
	matrix     *feature.Matrix
	state      int
	likeliest  []int
	contenders []float32
}

// keptSample has the index of a sample's state, and where its rows and choices end. They start where the last ended.
type keptSample struct{ state, rowsEnd, madeEnd int }

func (c *choices) reset(r *run, rng workload.Rand) {
	c.run = r
	c.rng = rng
	c.temperature = float32(r.Temperature)
	c.entropy = 0
	c.drawn = 0
	c.answers = map[float32]float32{}
	c.kept = c.kept[:0]
	c.rows = c.rows[:0]
	if cap(c.rows) > keptValues {
		c.rows = nil
	}
	c.made = c.made[:0]
}

// draw adds noise to a decision's scores, so that whoever acts on them takes actions drawn from the policy.
func (c *choices) draw(d *decide.Decision, scores []float32, state int) {
	if state != c.state {
		clear(c.answers)
	}
	c.state = state
	c.perturb(scores)
	c.keep(d, scores)
}

// follow keeps the choices that a teacher's scores make, as if they had been drawn from the policy's.
func (c *choices) follow(d *decide.Decision, scores, taught []float32) {
	c.taught = true
	clear(c.answers)
	c.setLogits(scores)
	c.keep(d, taught)
}

// zeroNoise is the noise of the score of zero that a veto rests on.
func (c *choices) zeroNoise() float32 {
	if c.taught {
		return 0
	}
	return c.gumbel()
}

// keep records the choices that scores make.
func (c *choices) keep(d *decide.Decision, scores []float32) {
	if len(scores) == 0 {
		return
	}
	c.matrix = d.Encoded()
	verb := d.Actions[0].Verb
	vetoes := c.run.Vetoes && d.State.Measured() // with no measured use, no step is risky
	switch {
	case c.run.Schema.Flat():
		c.drawFlat(d, scores)
	case vetoes && verb == cluster.Keep:
		c.drawSigns(scores)
	case vetoes && verb == cluster.Drain:
		c.drawOrder(scores, c.run.Ranks, true)
	case vetoes && verb == cluster.Place && !d.State.Empty(d.Actions[0].Host): // an empty host is the last resort
		c.drawOrder(scores, 1, true)
	case c.run.Ranks > 1 && (verb == cluster.Next || verb == cluster.Drain):
		c.drawOrder(scores, c.run.Ranks, false)
	default:
		for start, end := range d.Choices {
			c.drawOne(scores, start, end)
		}
	}
}

// weigh counts a choice, and reports whether the option taken was in doubt. It turns logits into log-probabilities.
func (c *choices) weigh(logits []float32, taken int) (inDoubt bool) {
	c.probs = cluster.Resize(c.probs, len(logits))
	c.entropy += float64(nn.Softmax(logits, c.probs))
	c.drawn++
	return c.probs[taken] <= certain
}

// drawFlat keeps the choices of a network that sees all the rows as one input.
func (c *choices) drawFlat(d *decide.Decision, scores []float32) {
	for start, end := range d.Choices {
		taken := decide.Best(scores[start:end])
		c.weigh(c.logits[start:end], taken)
		options := slices.Clone(c.matrix.Candidates[start:end])
		c.made = append(c.made, nn.Choice{Options: options, Taken: taken, LogProb: c.logits[start+taken]})
	}
	c.rows = append(c.rows, c.matrix.Data...)
	c.endSample()
}

// drawOne keeps the best of some rows and its likeliest rivals, as if there had been no others.
func (c *choices) drawOne(scores []float32, start, end int) {
	taken := decide.Best(scores[start:end])
	logProbs := c.logits[start:end]
	if !c.weigh(logProbs, taken) {
		return
	}
	c.likeliest = highest(c.likeliest, logProbs, taken, c.run.Rivals)
	c.rows = append(c.rows, c.matrix.Row(start+taken)...)
	among := float64(c.probs[taken]) // the probability of the rows kept
	for _, rival := range c.likeliest {
		c.rows = append(c.rows, c.matrix.Row(start+rival)...)
		among += float64(c.probs[rival])
	}
	c.made = append(c.made, nn.Choice{LogProb: logProbs[taken] - float32(math.Log(among))})
	c.endSample()
}

// drawOrder keeps the first places of an order. Each is a choice among the rows not yet placed (Plackett 1975).
// With vetoes, a score of zero takes part too, and the rows that come after it are left with negative scores.
func (c *choices) drawOrder(scores []float32, places int, vetoes bool) {
	order := firstRows(len(scores))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(scores[b], scores[a]) })
	if vetoes {
		zero := c.zeroNoise()
		accepted := 0
		for row := range scores {
			scores[row] -= zero
			if scores[row] >= 0 {
				accepted++
			}
		}
		order = slices.Insert(order, accepted, nn.Zero)
		places = min(places, accepted+1)
	}
	for place := range min(places, len(order)-1) {
		c.chooseFirst(order[place:])
	}
	c.endSampleOf(c.matrix.Data)
}

// yesOrNo is the options of a question about one row: its score, or zero.
var yesOrNo = []int32{0, nn.Zero}

// drawSigns asks of each row whether its score is above zero. A planner asks again until nothing changes, so within
// a step the same question, known by its score, gets the same answer.
func (c *choices) drawSigns(scores []float32) {
	for row := range scores {
		if answer, asked := c.answers[c.logits[row]]; asked {
			scores[row] = answer
			continue
		}
		scores[row] -= c.zeroNoise()
		c.answers[c.logits[row]] = scores[row]
		taken := 0
		if scores[row] < 0 {
			taken = 1
		}
		c.contenders = append(c.contenders[:0], c.logits[row], 0)
		if c.weigh(c.contenders, taken) {
			c.made = append(c.made, nn.Choice{Options: yesOrNo, Taken: taken, LogProb: c.contenders[taken]})
			c.endSampleOf(c.matrix.Row(row))
		}
	}
}

// chooseFirst adds to the present sample the choice of the first of some rows, unless that was certain.
func (c *choices) chooseFirst(options []int32) {
	c.contenders = cluster.Resize(c.contenders, len(options))
	for i, row := range options {
		c.contenders[i] = 0
		if row != nn.Zero {
			c.contenders[i] = c.logits[row]
		}
	}
	if c.weigh(c.contenders, 0) {
		c.made = append(c.made, nn.Choice{Options: options, LogProb: c.contenders[0]})
	}
}

// last is the latest sample that was kept, or the zero value.
func (c *choices) last() keptSample {
	if len(c.kept) == 0 {
		return keptSample{}
	}
	return c.kept[len(c.kept)-1]
}

// endSample makes a sample of the rows and choices added since the last one.
func (c *choices) endSample() {
	c.run.Scale.Standardise(c.rows[c.last().rowsEnd:])
	c.kept = append(c.kept, keptSample{state: c.state, rowsEnd: len(c.rows), madeEnd: len(c.made)})
}

// endSampleOf makes a sample of rows, if any choice has been added since the last one.
func (c *choices) endSampleOf(rows []float32) {
	if len(c.made) > c.last().madeEnd {
		c.rows = append(c.rows, rows...)
		c.endSample()
	}
}

// appendSamples appends the samples, each with the advantage of its state times a weight. An unlikely choice
// gains curiosity for each nat of its surprise.
func (c *choices) appendSamples(samples []nn.Sample, states []state, weight, curiosity float64) []nn.Sample {
	var previous keptSample
	for _, kept := range c.kept {
		made := c.made[previous.madeEnd:kept.madeEnd]
		for i := range made {
			made[i].Target = float32(weight*states[kept.state].advantage) - float32(curiosity)*made[i].LogProb
		}
		if made[0].Target != 0 { // otherwise it was not judged, or made no difference
			samples = append(samples, nn.Sample{Input: c.rows[previous.rowsEnd:kept.rowsEnd], Choices: made})
		}
		previous = kept
	}
	return samples
}

// firstRows is 0 to n-1, with room for one more.
func firstRows(n int) []int32 {
	rows := make([]int32, n, n+1)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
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
