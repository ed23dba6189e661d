package cluster

import (
	"errors"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// Unit is one whole unit of a resource. Amounts count thousandths, so sums are exact.
const Unit = 1000

// MaxAmount is 4Pi units. Two amounts can be added without overflow.
const MaxAmount = Unit << 52

// Why an amount is refused.
var (
	ErrNotAmount = errors.New(`is neither a number nor a Kubernetes quantity such as "500m" or "2Gi"`)
	ErrNegative  = errors.New("is negative")
	ErrTooLarge  = errors.New("is above the largest amount, 4Pi")
)

// ParseAmount reads a number or a Kubernetes quantity as thousandths, rounded down and up.
// Capacities take the first and requests the second, so rounding never overfills a host.
func ParseAmount(text []byte) (down, up int64, err error) { return ParseScaled(text, 0) }

// ParseScaled is ParseAmount of the text times a power of ten.
func ParseScaled(text []byte, powerOfTen int) (down, up int64, err error) {
	const longest = 64
	if len(text) == 0 || len(text) > longest {
		return 0, 0, ErrNotAmount
	}
	negative := text[0] == '-'
	if negative || text[0] == '+' {
		text = text[1:]
	}
	number := scanDecimal(text)
	tens, twos, ok := parseSuffix(text[number.length:])
	if !ok || number.digits == 0 {
		return 0, 0, ErrNotAmount
	}
	tens += 3 + powerOfTen - number.decimals
	if number.fitsWord(tens, twos) {
		down, up, err = scale(number.mantissa<<twos, tens)
	} else {
		down, up, err = scaleBig(strings.Replace(string(text[:number.length]), ".", "", 1), tens, twos)
	}
	if negative && (up > 0 || err != nil) {
		return 0, 0, ErrNegative
	}
	return down, up, err
}

// decimal is the digits that a quantity starts with.
type decimal struct {
	// mantissa is the digits without their point. It has wrapped around if there are over 19.
	mantissa uint64
	// decimals counts the digits after the point, and length the bytes that were read.
	digits, decimals, length int
}

func scanDecimal(text []byte) (d decimal) {
	pastPoint := false
	for _, c := range text {
		switch {
		case c >= '0' && c <= '9':
			d.mantissa = d.mantissa*10 + uint64(c-'0')
			d.digits++
			if pastPoint {
				d.decimals++
			}
		case c == '.' && !pastPoint:
			pastPoint = true
		default:
			return d
		}
		d.length++
	}
	return d
}

// fitsWord reports whether the number can be scaled by these powers in 64-bit arithmetic.
func (d decimal) fitsWord(tens, twos int) bool {
	return d.digits <= 19 && max(tens, -tens) < len(powersOfTen) && bits.Len64(d.mantissa)+twos <= 64
}

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

// parseSuffix returns the powers of ten and of two that a quantity's suffix stands for.
func parseSuffix(suffix []byte) (tens, twos int, ok bool) {
	switch {
	case len(suffix) == 0:
		return 0, 0, true
	case len(suffix) == 1:
		i := strings.IndexByte("num kMGTPE", suffix[0])
		return 3 * (i - 3), 0, i >= 0 && suffix[0] != ' '
	case len(suffix) == 2 && suffix[1] == 'i':
		i := strings.IndexByte("KMGTPE", suffix[0])
		return 0, 10 * (i + 1), i >= 0
	case suffix[0] == 'e' || suffix[0] == 'E':
		exponent, err := strconv.Atoi(string(suffix[1:]))
		// Past 100 every amount is too large or under a thousandth, and the power would be costly.
		return max(-100, min(exponent, 100)), 0, err == nil
	}
	return 0, 0, false
}

func scale(n uint64, tens int) (down, up int64, err error) {
	var high, rest uint64
	if tens >= 0 {
		high, n = bits.Mul64(n, powersOfTen[tens])
	} else {
		rest = n % powersOfTen[-tens]
		n /= powersOfTen[-tens]
	}
	if high != 0 || n > MaxAmount {
		return 0, 0, ErrTooLarge
	}
	return int64(n), int64(n + min(rest, 1)), nil
}

func scaleBig(digits string, tens, twos int) (down, up int64, err error) {
	n, _ := new(big.Int).SetString(digits, 10)
	n.Lsh(n, uint(twos))
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(tens, -tens))), nil)
	rest := new(big.Int)
	if tens >= 0 {
		n.Mul(n, power)
	} else {
		n.QuoRem(n, power, rest)
	}
	if !n.IsInt64() || n.Int64() > MaxAmount {
		return 0, 0, ErrTooLarge
	}
	return n.Int64(), n.Int64() + int64(rest.Sign()), nil
}

// FormatAmount writes thousandths as a quantity that ParseAmount reads back exactly.
func FormatAmount(amount int64) string {
	if amount < 0 {
		return "-" + FormatAmount(-amount)
	}
	whole, rest := amount/Unit, amount%Unit
	if rest != 0 {
		return strconv.FormatInt(whole, 10) + "." + strings.TrimRight(strconv.FormatInt(Unit+rest, 10)[1:], "0")
	}
	for i, suffix := range []string{"Ti", "Gi", "Mi"} {
		if shift := 40 - 10*i; whole > 0 && whole%(1<<shift) == 0 {
			return strconv.FormatInt(whole>>shift, 10) + suffix
		}
	}
	return strconv.FormatInt(whole, 10)
}
