package cluster

import (
	"errors"
	"math/big"
	"strings"
	"testing"
)

func TestParseAmountRoundsDownAndUp(t *testing.T) {
	for text, want := range map[string][2]int64{
		"0.1":                       {100, 100},
		"500m":                      {500, 500},
		"2Gi":                       {2147483648000, 2147483648000},
		"1.75Gi":                    {1879048192000, 1879048192000},
		"1k":                        {1e6, 1e6},
		"1e3":                       {1e6, 1e6},
		"6.7108864E7":               {67108864000, 67108864000},
		"-0":                        {0, 0},
		".5":                        {500, 500},
		"0.0004":                    {0, 1},
		"1500u":                     {1, 2},
		"1e-999999":                 {0, 1},
		"0e999999":                  {0, 0},
		"4Pi":                       {MaxAmount, MaxAmount},
		"0.30000000000000004":       {300, 301},
		"0.99999999999999999999999": {999, 1000},
	} {
		if down, up, err := ParseAmount([]byte(text)); err != nil || [2]int64{down, up} != want {
			t.Errorf("%q: got %d, %d, %v; want %v", text, down, up, err, want)
		}
	}
}

func TestParseAmountNamesWhatIsWrong(t *testing.T) {
	for want, texts := range map[error][]string{
		ErrNotAmount: {"", "Gi", "2GB", "1 k", "1.2.3", "NaN", "1e"},
		ErrNegative:  {"-1", "-0.0001"},
		ErrTooLarge:  {"5Pi", "1E", "1e999999", "18446744073709551617"},
	} {
		for _, text := range texts {
			if _, _, err := ParseAmount([]byte(text)); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", text, err, want)
			}
		}
	}
}

func TestFormatAmountUsesTheLargestExactUnit(t *testing.T) {
	for amount, want := range map[int64]string{
		0: "0", 50: "0.05", 1500: "1.5", -2000: "-2", Unit << 10: "1024",
		1536 * Unit << 20: "1536Mi", Unit << 31: "2Gi",
	} {
		if got := FormatAmount(amount); got != want {
			t.Errorf("%d: got %q, want %q", amount, got, want)
		}
	}
}

func FuzzAmount(f *testing.F) {
	for _, seed := range []string{"1", "0.0625", "12e-2", "99999999999.9999", "3.5Gi", "7n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		down, up, err := ParseAmount([]byte(text))
		if err != nil {
			return
		}
		if again, _, err := ParseAmount([]byte(FormatAmount(down))); err != nil || again != down {
			t.Fatalf("%d is written as %q, which reads as %d, %v", down, FormatAmount(down), again, err)
		}
		if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); len(exponent) > 2 {
			return
		}
		exact, isNumber := new(big.Rat).SetString(text)
		if !isNumber {
			return
		}
		exact.Mul(exact, big.NewRat(Unit, 1))
		between := exact.Cmp(big.NewRat(down, 1)) >= 0 && exact.Cmp(big.NewRat(up, 1)) <= 0
		if !between || exact.IsInt() != (down == up) || up-down > 1 {
			t.Fatalf("%q is %v thousandths, and was rounded to %d and %d", text, exact, down, up)
		}
	})
}
