// Package formats reads traces and fleets from the files that users have.
package formats

import (
	"embed"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"
)

// Mapping says which columns of a CSV file hold what. docs/traces.md describes each field.
type Mapping struct {
	Name  string        `json:"-"`
	Trace *TraceMapping `json:"trace"`
	Hosts *HostsMapping `json:"hosts"`
}

// Columns is what the mappings of traces and of hosts share.
type Columns struct {
	// Header names the columns of a file that has no header.
	Header []string `json:"header"`
	ID     string   `json:"id"`
	// Resources is by resource name. Left out, every column not otherwise named is a resource.
	Resources map[string]Resource `json:"resources"`
	// Keep lists, for some columns, the only values whose rows are read.
	Keep map[string][]string `json:"keep"`
}

// Resource is a column of amounts.
type Resource struct {
	Column string `json:"column"`
	// Unit is a quantity that each amount is multiplied by, such as "1m" or "1Gi".
	Unit string `json:"unit"`
	// Thousandths names a column that amounts of exactly 1 are replaced by, in thousandths.
	Thousandths string `json:"thousandths"`
	// Values replaces cells that are not numbers.
	Values map[string]string `json:"values"`
}

// TraceMapping describes a file of jobs.
type TraceMapping struct {
	Columns
	Arrival string `json:"arrival"`
	// One of Duration and End is set. An empty cell means that the job never ends.
	Duration string `json:"duration"`
	End      string `json:"end"`
	// TimeUnit is what a number in those columns counts, such as "1ms". Empty means seconds.
	TimeUnit string `json:"time_unit"`
	// DateOrder is "day-first" or "month-first", for dates such as 01/02/2024.
	DateOrder           string `json:"date_order"`
	EmptyArrivalIsStart bool   `json:"empty_arrival_is_start"`
	Workload            string `json:"workload"`
	MaxPerHost          string `json:"max_per_host"`
	// Instances counts the copies that a row stands for. One of them is replayed.
	Instances string            `json:"instances"`
	Selector  map[string]string `json:"selector"`
}

// HostsMapping describes a file of hosts.
type HostsMapping struct {
	Columns
	Count     string            `json:"count"`
	IdleWatts string            `json:"idle_watts"`
	MaxWatts  string            `json:"max_watts"`
	Price     string            `json:"price_per_hour"`
	Labels    map[string]string `json:"labels"`
}

//go:embed mappings/*.yaml
var shipped embed.FS

// ownMapping is the name of Berth's own format.
const ownMapping = "berth"

// Shipped names the mappings that ship with Berth, in the order in which they are tried.
func Shipped() []string {
	names := []string{ownMapping}
	files, _ := shipped.ReadDir("mappings") // it is embedded
	for _, f := range slices.Backward(files) {
		if name := strings.TrimSuffix(f.Name(), ".yaml"); name != ownMapping {
			names = append(names, name)
		}
	}
	return names
}

// shippedMappings is read once. Nothing changes a mapping.
var shippedMappings = sync.OnceValues(func() (mappings []*Mapping, err error) {
	for _, name := range Shipped() {
		m, err := loadMapping(name)
		if err != nil {
			return nil, err
		}
		mappings = append(mappings, m)
	}
	return mappings, nil
})

// candidates returns the mapping that was asked for, by name or path, and then those that ship.
func candidates(asked string) ([]*Mapping, error) {
	mappings, err := shippedMappings()
	if err != nil || asked == "" {
		return slices.Clone(mappings), err
	}
	first, err := loadMapping(asked)
	return append([]*Mapping{first}, mappings...), err
}

// loadMapping reads the shipped mapping of some name, or else the file of that name.
func loadMapping(name string) (*Mapping, error) {
	text, err := shipped.ReadFile("mappings/" + name + ".yaml")
	if err != nil {
		text, err = os.ReadFile(name)
	}
	if err != nil {
		return nil, fmt.Errorf("--mapping is not one of %s, and: %w", strings.Join(Shipped(), ", "), err)
	}
	m := &Mapping{Name: name}
	if err := yaml.UnmarshalStrict(text, m); err != nil {
		return nil, fmt.Errorf("mapping %s: %w", name, err)
	}
	if !m.complete() {
		return nil, fmt.Errorf("mapping %s needs a trace with an arrival and either a duration or an end, or hosts",
			name)
	}
	return m, nil
}

// complete reports whether the mapping says enough to read a file.
func (m *Mapping) complete() bool {
	if m.Trace == nil {
		return m.Hosts != nil
	}
	return m.Trace.Arrival != "" && (m.Trace.Duration == "") != (m.Trace.End == "")
}

// required lists the columns that a file must have, with any others.
func (c *Columns) required(others ...string) []string {
	names := slices.Concat(others, []string{c.ID}, slices.Sorted(maps.Keys(c.Keep)))
	for _, name := range slices.Sorted(maps.Keys(c.Resources)) {
		names = append(names, c.Resources[name].Column, c.Resources[name].Thousandths)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
