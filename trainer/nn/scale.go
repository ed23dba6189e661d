package nn

import (
	"errors"
	"slices"
)

// Scale standardises inputs: each column less its mean, over its deviation. A nil Scale changes nothing.
type Scale struct {
	Mean      []float32 `json:"mean"`
	Deviation []float32 `json:"deviation"`
}

// Check reports a scale that does not suit rows of a width.
func (s *Scale) Check(width int) error {
	if s == nil {
		return nil
	}
	if len(s.Mean) != width || len(s.Deviation) != width {
		return errors.New("the scale of the inputs does not fit the network")
	}
	if slices.Min(s.Deviation) <= 0 {
		return errors.New("the scale of the inputs has a deviation that is not above zero")
	}
	return nil
}

// Standardise changes whole rows in place.
func (s *Scale) Standardise(rows []float32) {
	if s == nil {
		return
	}
	deviations := s.Deviation[:len(s.Mean)]
	for ; len(rows) > 0; rows = rows[len(s.Mean):] {
		row := rows[:len(s.Mean)]
		for i, mean := range s.Mean {
			row[i] = (row[i] - mean) / deviations[i]
		}
	}
}

// Fold returns a net that makes of raw inputs what net makes of standardised ones.
func (s *Scale) Fold(net Net) Net {
	net = net.Clone()
	if s == nil {
		return net
	}
	first := net[0]
	bias := first.Bias()
	for i, weight := range first.Weights() {
		column, unit := i/first.Out, i%first.Out
		first.Params[i] = weight / s.Deviation[column]
		bias[unit] -= first.Params[i] * s.Mean[column]
	}
	return net
}

// Unfold undoes Fold: it returns a net that makes of standardised inputs what net makes of raw ones.
func (s *Scale) Unfold(net Net) Net {
	net = net.Clone()
	if s == nil {
		return net
	}
	first := net[0]
	bias := first.Bias()
	for i, weight := range first.Weights() {
		column, unit := i/first.Out, i%first.Out
		first.Params[i] = weight * s.Deviation[column]
		bias[unit] += weight * s.Mean[column]
	}
	return net
}
