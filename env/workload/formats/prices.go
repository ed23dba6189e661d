package formats

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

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

// priceRows turns the rows of a table into prices.
type priceRows struct {
	*table.Table
	prices cost.Prices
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
	perHour, err := nonNegative(r.Table, priceAt)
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
