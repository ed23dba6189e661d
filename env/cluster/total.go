package cluster

import "math/bits"

// total is a sum of amounts that neither overflows nor depends on the order of its terms.
type total struct{ high, low int64 }

func (t *total) add(amount, sign int64) {
	t.high += sign * (amount >> 32)
	t.low += sign * (amount & (1<<32 - 1))
}

func (t total) value() float64 {
	return float64(t.high+t.low>>32)*(1<<32) + float64(t.low&(1<<32-1))
}

// moments is the sum of some amounts and that of their squares. Like a total, it does not depend on their order.
type moments struct {
	sum total
	// high and low are the halves of the sum of the squares.
	high, low uint64
}

func (m *moments) add(amount, sign int64) {
	m.sum.add(amount, sign)
	high, low := bits.Mul64(uint64(amount), uint64(amount))
	var carry uint64
	if sign > 0 {
		m.low, carry = bits.Add64(m.low, low, 0)
		m.high += high + carry
	} else {
		m.low, carry = bits.Sub64(m.low, low, 0)
		m.high -= high + carry
	}
}

// weightedMean is the mean of the amounts, each weighted by itself.
func (m *moments) weightedMean() float64 {
	return (float64(m.high)*(1<<64) + float64(m.low)) / max(m.sum.value(), 1)
}
