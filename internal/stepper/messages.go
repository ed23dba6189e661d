package stepper

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/berth/berth/env/feature"
	"github.com/berth/berth/env/scenario"
)

const (
	protocolVersion = 1
	maxLineBytes    = 16 << 20
)

// greeting is the first line. It has all that the metadata of a model for the environment needs.
type greeting struct {
	Protocol      int      `json:"protocol"`
	Scenario      string   `json:"scenario"`
	Schema        string   `json:"schema"`
	SchemaVersion int      `json:"schema_version"`
	Columns       []string `json:"columns"`
	// Rows and Hosts are there only for a paper's state, which has a fixed size.
	Rows  int `json:"rows,omitempty"`
	Hosts int `json:"hosts,omitempty"`
}

func greet(e Environment) greeting {
	s := e.Schema
	return greeting{protocolVersion, e.Scenario, s.Name, s.Version, s.Columns, s.Rows, s.Hosts}
}

// request has one of its fields.
type request struct {
	Reset  *uint64   `json:"reset"`
	Action *int32    `json:"action"`
	Scores []float32 `json:"scores"`
}

func parse(line []byte) (*request, error) {
	r, decoder := new(request), json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(r); err != nil {
		return nil, err
	}
	missing := []bool{r.Reset == nil, r.Action == nil, r.Scores == nil}
	if given := slices.DeleteFunc(missing, func(isMissing bool) bool { return isMissing }); len(given) != 1 {
		return nil, errors.New("give one of reset, action and scores")
	}
	return r, nil
}

// observation asks for one choice.
type observation struct {
	Reward float64 `json:"reward"`
	Rows   int     `json:"rows"`
	// Features is [Rows][columns] of little-endian float32, which JSON writes in base 64.
	Features []byte `json:"features"`
	// Feasible is the rows that may be chosen.
	Feasible []int32 `json:"feasible"`
}

// observe shows the choice among a decision's actions from start to end.
func observe(m *feature.Matrix, start, end int, reward float64) *observation {
	const floatBytes = 4
	o := &observation{Reward: reward, Rows: m.Rows, Features: make([]byte, 0, floatBytes*len(m.Data))}
	for _, value := range m.Data {
		o.Features = binary.LittleEndian.AppendUint32(o.Features, math.Float32bits(value))
	}
	for action := start; action < end; action++ {
		row := int32(action)
		if m.Candidates != nil {
			row = m.Candidates[action]
		}
		o.Feasible = append(o.Feasible, row)
	}
	return o
}

// check returns an error unless a request answers the observation.
func (o *observation) check(r *request) error {
	switch {
	case r.Scores != nil && len(r.Scores) != o.Rows:
		return fmt.Errorf("%d scores were given for %d rows", len(r.Scores), o.Rows)
	case r.Action != nil && !slices.Contains(o.Feasible, *r.Action):
		return fmt.Errorf("the action %d is not feasible", *r.Action)
	}
	return nil
}

// end is the last reply of an episode.
type end struct {
	Reward     float64            `json:"reward"`
	Terminated bool               `json:"terminated"`
	Truncated  bool               `json:"truncated"`
	Cost       float64            `json:"cost"`
	Metrics    map[string]float64 `json:"metrics"`
}

func ending(result *scenario.Result, reward float64) end {
	metrics := map[string]float64{}
	for _, m := range result.Metrics {
		metrics[m.Name] = m.Value
	}
	return end{
		Reward:     reward,
		Terminated: result.Finished,
		Truncated:  !result.Finished,
		Cost:       result.Cost,
		Metrics:    metrics,
	}
}
