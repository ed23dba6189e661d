package objects

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// ReadList returns the summaries of what kubectl get -o json printed. It passes over the kinds that Berth does not
// read.
func (c *Converter) ReadList(document []byte) (objects []Object, err error) {
	err = eachItem(document, func(kindName string, item []byte) error {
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

// eachItem calls visit with the kind and the text of each item of a list.
func eachItem(document []byte, visit func(kind string, item []byte) error) error {
	// The API's own lists, unlike kubectl's, name the kind only once.
	listKind := strings.TrimSuffix(kindOf(document), "List")
	index := 0
	return jx.DecodeBytes(document).ObjBytes(func(d *jx.Decoder, key []byte) error {
		if string(key) != "items" {
			return d.Skip()
		}
		return d.Arr(func(d *jx.Decoder) error {
			item, err := d.Raw()
			if err == nil {
				err = visit(cmp.Or(kindOf(item), listKind), item)
			}
			if err != nil {
				return fmt.Errorf("items[%d]: %w", index, err)
			}
			index++
			return nil
		})
	})
}

// kindOf returns an object's kind, or "" if it has none. It ignores broken JSON, which eachItem reports.
func kindOf(object []byte) string {
	d := jx.DecodeBytes(object)
	fields, err := d.ObjIter()
	for err == nil && fields.Next() {
		if string(fields.Key()) == "kind" {
			kind, _ := d.Str()
			return kind
		}
		err = d.Skip()
	}
	return ""
}
