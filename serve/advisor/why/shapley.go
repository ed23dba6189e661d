package why

import (
	"math/bits"

	"gonum.org/v1/gonum/stat/combin"
)

// shapley is one player's fair share of a game. worth has the worth of each set of players, at the number whose
// bits are theirs.
func shapley(worth []float32, player, players int) (share float32) {
	for set := range worth {
		if set&(1<<player) == 0 {
			setsOfThisSize := combin.Binomial(players-1, bits.OnesCount(uint(set)))
			share += (worth[set|1<<player] - worth[set]) / float32(players*setsOfThisSize)
		}
	}
	return share
}
