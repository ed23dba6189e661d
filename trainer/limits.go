package trainer

import (
	"cmp"
	"fmt"
	"math"
)

// Limits on a config.
const (
	maxWidth  = 4096 // of a hidden layer
	maxLayers = 16
	maxShare  = 1e9 // of one learner in Algo
)

// check reports the first setting that is out of its range, by the name of its flag.
func (c *Config) check() error {
	return cmp.Or(c.checkCounts(), c.checkNumbers(), c.checkLayers())
}

func (c *Config) checkCounts() error {
	return cmp.Or(
		inRange("validation-episodes", c.Validation, 1, 10_000),
		inRange("validations", c.Checks, 1, 1_000_000),
		inRange("episodes", c.Episodes, 1, 10_000),
		inRange("siblings", c.Siblings, 1, 1000),
		inRange("pairs", c.Pairs, 1, 10_000),
		inRange("batch", c.Batch, 1, 10_000_000),
		inRange("replay", c.Replay, 0, 10_000_000),
		inRange("update-every", c.Every, 0, 10_000_000),
		inRange("epochs", c.Epochs, 1, 10_000),
		inRange("rivals", c.Rivals, 1, 100_000),
		inRange("ranks", c.Ranks, 1, 100_000),
	)
}

func (c *Config) checkNumbers() error {
	return cmp.Or(
		aboveZero("steps", float64(c.Steps)),
		aboveZero("rate", c.Rate),
		aboveZero("imitation-rate", c.ImitationRate),
		aboveZero("es-rate", c.ESRate),
		aboveZero("critic-rate", c.CriticRate),
		aboveZero("temperature", c.Temperature),
		aboveZero("sigma", c.Sigma),
		aboveZero("sigma-decay", c.SigmaDecay),
		aboveZero("tau", c.Tau),
		aboveZero("epsilon-steps", c.Epsilon),
		inRange("discount", c.Discount, 0, 1),
		inRange("lambda", c.Lambda, 0, 1),
		inRange("stakes", c.Stakes, 0, 1),
		inRange("rate-decay", c.RateDecay, 0, 1),
		inRange("entropy-decay", c.EntropyDecay, 0, 1),
		notNegative("max-gradient", c.MaxGradient),
		notNegative("entropy", c.Entropy),
		notNegative("clip", c.Clip),
		notNegative("weight-decay", c.Decay),
	)
}

func (c *Config) checkLayers() error {
	if len(c.Hidden) > maxLayers {
		return fmt.Errorf("--hidden has %d layers, and the most is %d", len(c.Hidden), maxLayers)
	}
	for _, width := range c.HiddenWidths() {
		if width < 1 || width > maxWidth {
			return fmt.Errorf("--hidden %v must be widths from 1 to %d, or 0 for no hidden layer", c.Hidden, maxWidth)
		}
	}
	return nil
}

// These are written so that NaN fails them.

func inRange[T int | float64](flag string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("--%s must be from %v to %v, not %v", flag, low, high, value)
}

func aboveZero(flag string, value float64) error {
	if value > 0 && !math.IsInf(value, 1) {
		return nil
	}
	return fmt.Errorf("--%s must be a number above zero, not %v", flag, value)
}

func notNegative(flag string, value float64) error {
	if value >= 0 && !math.IsInf(value, 1) {
		return nil
	}
	return fmt.Errorf("--%s must be 0 or a number above it, not %v", flag, value)
}
