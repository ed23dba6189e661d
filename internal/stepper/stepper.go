// Package stepper gives a scenario's episodes to an outside learner, one choice at a time, as lines of JSON.
// docs/environment.md has the protocol.
package stepper

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/berth/berth/env/decide"
	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/scenario"
)

// Environment is the episodes to give, and the features to show them by.
type Environment struct {
	Scenario string
	Schema   *feature.Schema
	Source   scenario.Source
}

// session is one learner's use of an environment. To the simulator it is a model, whose network is at the other end.
type session struct {
	Environment
	decide.Policy
	in  *bufio.Scanner
	out *json.Encoder
	// decision is the one being scored, and reward is all that has come since the last reply.
	decision *decide.Decision
	reward   float64
	// nextSeed, if not nil, is that of a reset which has cut an episode short.
	nextSeed *uint64
}

// errReset ends an episode early.
var errReset = errors.New("the learner has asked for another episode")

// Serve answers requests until there are no more.
func (e Environment) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	s := &session{Environment: e, in: bufio.NewScanner(in), out: json.NewEncoder(out)}
	s.in.Buffer(nil, maxLineBytes)
	s.Policy = decide.NewModel("outside learner", e.Schema, s)
	err := s.out.Encode(greet(e))
	for err == nil || errors.Is(err, errReset) {
		err = s.playNext(ctx)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// playNext waits for a reset, unless one has come, and plays its episode.
func (s *session) playNext(ctx context.Context) error {
	for s.nextSeed == nil {
		_, err := s.await(func(*request) error { return errors.New("no episode is under way: send reset") })
		if !errors.Is(err, errReset) {
			return err
		}
	}
	episode, err := s.Source(*s.nextSeed)
	if err != nil {
		return err
	}
	s.nextSeed = nil
	s.reward = 0
	result, err := episode.Play(ctx, s, scenario.Options{Reward: func(reward float64) { s.reward += reward }})
	if err != nil {
		return err
	}
	return s.out.Encode(ending(result, s.reward))
}

// await returns the next request that passes a check. It answers each bad one with an error, which changes nothing.
func (s *session) await(check func(*request) error) (*request, error) {
	for s.in.Scan() {
		r, err := parse(s.in.Bytes())
		if err == nil && r.Reset != nil {
			s.nextSeed = r.Reset
			return nil, errReset
		}
		if err == nil {
			err = check(r)
		}
		if err == nil {
			return r, nil
		}
		if err := s.out.Encode(map[string]string{"error": err.Error()}); err != nil {
			return nil, err
		}
	}
	return nil, cmp.Or(s.in.Err(), io.EOF)
}

// Unwrap implements decide.Wrapper.
func (s *session) Unwrap() decide.Policy { return s.Policy }

// Score implements decide.Policy.
func (s *session) Score(ctx context.Context, d *decide.Decision, scores []float32) error {
	s.decision = d
	return s.Policy.Score(ctx, d, scores)
}

// Run implements decide.Network. It asks for each of the decision's choices in turn, until scores settle them all.
func (s *session) Run(m *feature.Matrix, scores []float32) error {
	clear(scores)
	for start, end := range s.decision.Choices {
		shown := observe(m, start, end, s.reward)
		s.reward = 0
		if err := s.out.Encode(shown); err != nil {
			return err
		}
		answer, err := s.await(shown.check)
		if err != nil {
			return err
		}
		if answer.Scores != nil {
			copy(scores, answer.Scores)
			return nil
		}
		scores[*answer.Action] = 1
	}
	return nil
}
