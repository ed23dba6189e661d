package wire

import (
	"slices"

	"github.com/berth/berth/serve/advisor"
	"github.com/berth/berth/serve/fault"
)

const maxOffers = 1024

var offerFields = required("name", "capacity").optional("labels", "price_per_hour", "power", "taints", "max_count")

// offers reads a list of offers. Their capacities are filled in once the whole body has been read.
func (d *Decoder) offers() (offers []*advisor.Offer) {
	d.array(func() {
		if d.exceeds(len(offers)+1, maxOffers, "offers") {
			return
		}
		offer := &advisor.Offer{Most: maxCount}
		offers = append(offers, offer)
		d.object(offerFields, func(key string) { d.offerField(offer, key) })
		if d.Prices != nil && !offer.Host.Price.Known {
			offer.Host.Price = d.Prices.Of(offer.Host.Labels)
		}
	})
	return offers
}

func (d *Decoder) offerField(offer *advisor.Offer, key string) {
	switch key {
	case "name":
		offer.Host.ID = d.name()
	case "capacity":
		d.amounts.link(&offer.Host.Capacity, d.resources(down))
	case "labels":
		offer.Host.Labels = d.labelMap()
	case "taints":
		d.restrictionField(&offer.Host, key)
	case "max_count":
		offer.Most = d.count(0, maxCount)
	default:
		d.otherHostField(&offer.Host, nil, key)
	}
}

// linkOffers completes the offers of a body that has been read.
func (d *Decoder) linkOffers(read []*advisor.Offer) (offers []advisor.Offer, err error) {
	for i, offer := range read {
		if slices.ContainsFunc(offers, func(other advisor.Offer) bool { return other.Host.ID == offer.Host.ID }) {
			return nil, fault.Invalid("offers[%d].name: %q is repeated", i, offer.Host.ID)
		}
		offer.Resources = d.amounts.resources
		offers = append(offers, *offer)
	}
	return offers, nil
}
