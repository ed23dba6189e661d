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
	shared, index := strings.TrimSuffix(kindOf(document), "List"), -1
	return jx.DecodeBytes(document).ObjBytes(func(d *jx.Decoder, key []byte) error {
		if string(key) != "items" {
			return d.Skip()
		}
		return d.Arr(func(d *jx.Decoder) error {
			item, err := d.Raw()
			if index++; err == nil {
				err = visit(cmp.Or(kindOf(item), shared), item)
			}
			if err != nil {
				return fmt.Errorf("items[%d]: %w", index, err)
			}
			return nil
		})
	})
}

// kindOf is empty for what is not an object with a kind. Each reports broken JSON.
func kindOf(object []byte) (kind string) {
	d := jx.DecodeBytes(object)
	for fields, err := d.ObjIter(); err == nil && fields.Next(); err = d.Skip() {
		if string(fields.Key()) == "kind" {
			kind, _ = d.Str()
			break
		}
	}
	return kind
}
