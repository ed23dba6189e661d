// Package kubelist reads what kubectl get -o json prints.
package kubelist

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-faster/jx"
)

// Each calls visit with the kind and the text of each item of a list.
func Each(document []byte, visit func(kind string, item []byte) error) error {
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

// kindOf returns an object's kind, or "" if it has none. It ignores broken JSON, which Each reports.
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
