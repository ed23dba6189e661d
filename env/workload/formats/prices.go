package formats

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
	"github.com/berth/berth/env/workload/table"
)

// These are the columns that every price list has.
const (
	instanceTypeColumn = "instance_type"
	priceColumn        = "price_per_hour"
)

// maxPrices is the most rows that a price list may have.
const maxPrices = 1_000_000

// ReadPrices reads a price list: a CSV file with the columns instance_type and price_per_hour. Any further column is
// named after a label, and a row with a value there holds only for hosts that have that label.
func ReadPrices(path string) (cost.Prices, error) {
	rows := priceRows{prices: cost.Prices{}, seen: map[string]listedPrice{}}
	err := table.WithFile(path, func(text *bufio.Reader) (err error) {
		rows.Table, err = table.New(text, instanceTypeColumn, priceColumn)
		if err != nil {
			return err
		}
		if err := rows.Each(rows.read); err != nil {
			return err
		}
		if len(rows.prices) == 0 {
			return errors.New("it has no prices")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows.prices, nil
}

// money reads the prices of one file. Each may have a currency's sign, as a spreadsheet writes it.
type money struct {
	// sign is the first that the file has used.
	sign string
}

func (m *money) read(t *table.Table, column int) (float64, error) {
	cell := t.Cell(column)
	number := strings.TrimFunc(cell, func(r rune) bool { return unicode.Is(unicode.Sc, r) || unicode.IsSpace(r) })
	if number != cell && number != "" {
		sign := strings.TrimSpace(strings.Replace(cell, number, "", 1))
		if m.sign != "" && sign != m.sign {
			return 0, t.Errorf(column, "is not in %s, as earlier prices are: give them all in one currency", m.sign)
		}
		m.sign = strings.Clone(sign)
		t.Replace(column, number)
	}
	return nonNegative(t, column)
}

// priceRows turns the rows of a table into prices.
type priceRows struct {
	*table.Table
	prices cost.Prices
	money  money
	// seen has the rows so far, by their instance type and labels.
	seen map[string]listedPrice
}

type listedPrice struct {
	line    int
	perHour float64
}

// read adds the current row to the prices.
func (r *priceRows) read() error {
	typeAt, priceAt := r.Index(instanceTypeColumn), r.Index(priceColumn)
	instanceType := strings.Clone(r.Cell(typeAt))
	switch {
	case isTotal(instanceType):
		return nil
	case instanceType == "":
		return r.Errorf(typeAt, "is empty")
	case len(r.seen) == maxPrices:
		return fmt.Errorf("a price list may have at most %d rows", maxPrices)
	}
	perHour, err := r.money.read(r.Table, priceAt)
	if err != nil {
		return err
	}
	row := cost.PriceRow{Labels: r.labels(typeAt, priceAt), PerHour: perHour}
	key := fmt.Sprintf("%q %q", instanceType, row.Labels)
	earlier, repeated := r.seen[key]
	if !repeated {
		r.seen[key] = listedPrice{line: r.Line(), perHour: perHour}
		r.prices[instanceType] = append(r.prices[instanceType], row)
	} else if earlier.perHour != perHour {
		return r.Errorf(typeAt, "costs %g here and %g on line %d; tell the two apart by a column named after a label",
			perHour, earlier.perHour, earlier.line)
	}
	return nil
}

// labels reads the further columns. Their titles keep their case, since the keys of labels do.
func (r *priceRows) labels(typeAt, priceAt int) (labels cluster.Labels) {
	for column, key := range r.Titles {
		if column != typeAt && column != priceAt && key != "" && r.Cell(column) != "" {
			labels = append(labels, cluster.Label{Key: key, Value: strings.Clone(r.Cell(column))})
		}
	}
	return labels
}
