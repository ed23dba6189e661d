package formats

import (
	"reflect"
	"strings"
	"testing"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/cost"
)

const cleanPrices = "instance_type,price_per_hour,eks.amazonaws.com/capacityType\nlarge,0.5,\nlarge,0.25,SPOT\n"

func TestPricesAsPeopleSaveThem(t *testing.T) {
	spot := cluster.Labels{{Key: "eks.amazonaws.com/capacityType", Value: "SPOT"}}
	want := cost.Prices{"large": {{PerHour: 0.5}, {Labels: spot, PerHour: 0.25}}}
	for name, text := range map[string]string{
		"clean":           cleanPrices,
		"gzip":            gzipped(cleanPrices),
		"BOM and CRLF":    "\uFEFF" + strings.ReplaceAll(cleanPrices, "\n", "\r\n"),
		"decimal commas":  strings.NewReplacer(",", ";", "0.", "0,").Replace(cleanPrices),
		"spaces":          strings.ReplaceAll(cleanPrices, ",", " , "),
		"header spelling": strings.Replace(cleanPrices, "price_per_hour", "Price per hour", 1),
		"a title":         "Prices, March\n\n" + cleanPrices,
		"trailing commas": strings.ReplaceAll(cleanPrices, "\n", ",,\n"),
		"totals":          cleanPrices + "Total,0.75,\n",
		"dollars":         strings.ReplaceAll(cleanPrices, ",0.", ",$0."),
		"euros":           strings.NewReplacer(",", ";", "0.5", "0,50 €", "0.25", "0,25\u00a0€").Replace(cleanPrices),
		"two files":       cleanPrices + cleanPrices,
	} {
		if got, err := ReadPrices(file(t, text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestBadPricesNameTheCause(t *testing.T) {
	const header = "instance_type,price_per_hour\n"
	for text, want := range map[string]string{
		"instance_type,price\n":  `lacks the columns ["price_per_hour"]`,
		header:                   "it has no prices",
		header + "a,\n":          `line 2: column "price_per_hour": "" is not a number`,
		header + "a,NaN\n":       "is not a number",
		header + "a,$\n":         `"$" is not a number`,
		header + "a,$1\nb,€1\n":  `line 3: column "price_per_hour": "€1" is not in $`,
		header + "a,-1\n":        "is negative",
		header + ",1\n":          `column "instance_type": "" is empty`,
		header + "a,1\na,2\n":    `line 3: column "instance_type": "a" costs 2 here and 1 on line 2`,
		header + "a,\"1,072\"\n": "may be decimal or may group thousands",
	} {
		_, err := ReadPrices(file(t, text))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "input.csv") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAHostsPriceAndTypeAreNotResources(t *testing.T) {
	got, err := ReadFleet(file(t, "id,cpu,price_per_hour,instance_type\na,1,$0.0416,small\nb,1,0,\nc,1,,\n"), "")
	oneCPU := cluster.Vector{1000}
	want := []cluster.Host{
		{
			ID:     "a",
			Offer:  cluster.Offer{Capacity: oneCPU, Price: cluster.Some(0.0416)},
			Labels: cluster.Labels{{Key: cost.InstanceTypeLabel, Value: "small"}},
		},
		{ID: "b", Offer: cluster.Offer{Capacity: oneCPU, Price: cluster.Some(0)}},
		{ID: "c", Offer: cluster.Offer{Capacity: oneCPU}},
	}
	if err != nil || !reflect.DeepEqual(got.Hosts, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
