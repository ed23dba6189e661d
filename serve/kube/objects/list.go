package objects

import (
	"fmt"
	"slices"

	"github.com/go-faster/jx"

	"github.com/berth/berth/internal/kubelist"
)

// ReadList returns the summaries of what kubectl get -o json printed. It passes over the kinds that Berth does not
// read.
func (c *Converter) ReadList(document []byte) (objects []Object, err error) {
	err = kubelist.Each(document, func(kindName string, item []byte) error {
		at := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.Name == kindName })
		if at < 0 {
			return nil
		}
		object, err := Kinds[at].Decode(jx.DecodeBytes(item))
		if err != nil {
			return fmt.Errorf("reading a %s: %w", kindName, err)
		}
		objects = append(objects, c.Summarise(object))
		return nil
	})
	return objects, err
}
