package objects

import (
	"bytes"
	"errors"
	"fmt"

	"sigs.k8s.io/yaml"
)

// eachYAMLDocument calls visit with the JSON of each document in a text.
func eachYAMLDocument(text []byte, visit func(document []byte) error) error {
	for i, document := range splitYAML(text) {
		// Were it not strict, one list's items could silently replace another's.
		converted, err := yaml.YAMLToJSONStrict(document)
		switch {
		case err != nil, string(converted) == "null":
		case fieldOf(converted, "kind") == "":
			// Half of a YAML list is still valid YAML, but kubectl prints the kind after the items.
			err = errors.New("it has no kind, so it may be cut short")
		default:
			err = visit(converted)
		}
		if err != nil {
			return fmt.Errorf("YAML document %d: %w", i+1, err)
		}
	}
	return nil
}

// splitYAML cuts a text at each "---". It also cuts before a second apiVersion, which is where the output of one
// kubectl command was appended to that of another.
func splitYAML(text []byte) (documents [][]byte) {
	start, end, hasVersion := 0, 0, false
	for line := range bytes.Lines(text) {
		bare := bytes.TrimPrefix(line, byteOrderMark)
		isVersion := bytes.HasPrefix(bare, []byte("apiVersion:"))
		if bytes.HasPrefix(bare, []byte("---")) || isVersion && hasVersion {
			documents = append(documents, text[start:end])
			start = end
			hasVersion = false
		}
		hasVersion = hasVersion || isVersion
		end += len(line)
	}
	return append(documents, text[start:])
}
