package training

import (
	"fmt"

	"github.com/berth/berth/export"
	"github.com/berth/berth/models"
)

// scratch is the --from that starts with a new network.
const scratch = "scratch"

// fineTunes reports whether the run begins with a trained model.
func (s *Setup) fineTunes() bool { return s.from != "" && s.from != scratch }

// chooseStart gives the job the network that --from names, if any, and that network's version of the features.
func (s *Setup) chooseStart() error {
	if !s.fineTunes() {
		return nil
	}
	file, err := readModel(s.from)
	if err != nil {
		return fmt.Errorf("--from is not a shipped model or %q, and: %w", scratch, err)
	}
	m, err := models.Inspect(s.from, file)
	if err != nil {
		return err
	}
	net, err := export.Network(file)
	if err != nil {
		return fmt.Errorf("--from %s: %w", s.from, err)
	}
	want := s.Job.Schema
	inputs := len(m.Schema.Columns) * max(m.Schema.Rows, 1)
	if m.Schema.Name != want.Name || m.Schema.Hosts != want.Hosts || net.In() != inputs {
		return fmt.Errorf("--from %s has the features %s, and this run has %s", s.from, m.Schema.Name, want.Name)
	}
	if s.features != 0 && s.features != m.Schema.Version {
		return fmt.Errorf("--from %s has version %d of the features, not --features %d",
			s.from, m.Schema.Version, s.features)
	}
	s.Start = file
	s.Job.Start = net
	s.Job.Schema = m.Schema
	if s.stored == nil {
		s.Note += ", starting from " + s.from + " " + m.Version
	}
	return nil
}

// readModel returns the shipped model of that name, or else the file at that path.
func readModel(nameOrPath string) ([]byte, error) {
	if file, shipped := models.Shipped(nameOrPath); shipped {
		return file, nil
	}
	return models.ReadFile(nameOrPath)
}
