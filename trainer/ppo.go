package trainer

import (
	"context"
	"slices"

	"github.com/berth/berth/env/parallel"
	"github.com/berth/berth/env/scenario"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/trainer/nn"
)

// criticHidden is the widths of the hidden layers of PPO's critic.
var criticHidden = []int{32, 16}

// ppo is proximal policy optimisation (Schulman et al. 2017). Arrivals swamp the effect of one action, so each
// episode is played several times, and a play is judged against its siblings (Mao et al., arXiv 1807.02264).
type ppo struct {
	*run
	// net is the policy over standardised inputs. Current follows it after each round.
	net           nn.Net
	loss          *nn.Policy
	actor, critic *nn.Optimiser

	// These keep their memory from round to round.
	plays               []*play
	forActor, forCritic []nn.Sample
}

func proximalPolicy(r *run) (learner, error) {
	if r.Critic == nil {
		r.Critic = r.newCritic()
	}
	p := &ppo{run: r, net: r.Scale.Unfold(r.Current), loss: r.policyLoss()}
	p.loss.Clip = float32(r.Clip)
	p.actor = r.optimiser(p.net, p.loss, r.Rate)
	p.actor.MaxNorm = r.MaxGradient
	p.critic = r.optimiser(r.Critic, nn.Value{}, r.CriticRate)
	p.critic.MaxNorm = r.MaxGradient
	for range r.Episodes * r.Siblings {
		p.plays = append(p.plays, &play{run: r})
	}
	return p.round, nil
}

// newCritic returns a network from the summary of a decision to its value.
func (r *run) newCritic() nn.Net {
	widths := slices.Concat([]int{summaryWidth(len(r.Schema.Columns))}, criticHidden, []int{1})
	return nn.New(workload.NewRand(r.Seed, learnerStream).Rand, widths...)
}

func (p *ppo) round(ctx context.Context) (round, error) {
	if err := p.collect(ctx); err != nil {
		return round{}, err
	}
	result, err := p.computeTargets(ctx)
	if err != nil {
		return round{}, err
	}
	result.Loss, result.ValueLoss, err = p.update()
	return result, err
}

// collect plays Episodes episodes, each Siblings times on identical arrivals.
func (p *ppo) collect(ctx context.Context) error {
	_, err := playSiblings(ctx, p.run,
		func(ctx context.Context, i int, episode scenario.Episode, rng workload.Rand) (*play, error) {
			return p.plays[i], p.plays[i].record(ctx, episode, rng)
		})
	return err
}

// computeTargets gives each choice its advantage, and each state the value that the critic should have given it.
func (p *ppo) computeTargets(ctx context.Context) (result round, err error) {
	verdicts, err := parallel.Map(ctx, p.Episodes, func(_ context.Context, episode int) (verdict, error) {
		plays := p.plays[episode*p.Siblings:][:p.Siblings]
		var siblings []*trajectory
		for _, played := range plays {
			siblings = append(siblings, &played.trajectory)
		}
		return judge(siblings, plays[0].result.Reach, p.Discount, p.Lambda), nil
	})
	if err != nil {
		return result, err
	}
	result.ExplainedVariance = typicallyExplained(verdicts)
	weights := weigh(verdicts, p.Stakes)

	p.forActor = p.forActor[:0]
	p.forCritic = p.forCritic[:0]
	curiosity := tradeCuriosity * max(1-p.done/curiousShare, 0)
	drawn := 0
	for i, played := range p.plays {
		p.forActor = played.choices.appendSamples(p.forActor, played.states, weights[i/p.Siblings], 0)
		p.forActor = played.tradeChoices.appendSamples(p.forActor, played.trades, 1, curiosity)
		if !verdicts[i/p.Siblings].slow {
			p.forCritic = played.appendStates(p.forCritic)
		}
		result.decisions += played.result.Decisions
		result.Cost += played.result.Cost / float64(len(p.plays))
		result.Entropy += played.choices.entropy
		drawn += played.choices.drawn
	}
	result.Entropy /= float64(max(drawn, 1))
	return result, nil
}

// update takes the round's steps for the policy and for the critic, and returns their mean losses.
func (p *ppo) update() (policyLoss, valueLoss float64, err error) {
	p.actor.Rate = p.fallen(p.Rate, p.RateDecay)
	p.critic.Rate = p.fallen(p.CriticRate, p.RateDecay)
	p.loss.Entropy = float32(p.fallen(p.Entropy, p.EntropyDecay))

	policyLoss, err = p.descend(p.actor, p.forActor)
	if err != nil {
		return 0, 0, err
	}
	p.Current = p.Scale.Fold(p.net)
	valueLoss, err = p.descend(p.critic, p.forCritic)
	return policyLoss, valueLoss, err
}

// fallen is the present value of a setting that falls in a straight line, to a share of itself at the stage's end.
func (r *run) fallen(first, shareLeft float64) float64 {
	return first * (1 - (1-shareLeft)*r.done)
}
