// Package clusters keeps the state of registered and watched clusters, with a ledger of the advice
// that has been given and not yet confirmed. All of it is in memory.
package clusters

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/serve/fault"
	"github.com/berth/berth/serve/memory"
	"github.com/berth/berth/serve/metrics"
	"github.com/berth/berth/serve/wire"
)

// Config bounds the clusters. A zero field takes its value from Defaults.
type Config struct {
	MaxClusters int
	// HoldFor is how long advice holds its room unless it is confirmed.
	HoldFor time.Duration
	// MaxAge is how long after its last change a cluster is still used, and MaxUsageAge a host's measured use.
	MaxAge, MaxUsageAge time.Duration
	// Memory, if not nil, bounds what all the clusters hold.
	Memory *memory.Budget
	// Now is the clock. Nil means time.Now.
	Now func() time.Time
}

// Defaults is the bounds of a server that is given no others.
var Defaults = Config{
	MaxClusters: 16,
	HoldFor:     5 * time.Minute,
	MaxAge:      15 * time.Minute,
	MaxUsageAge: 10 * time.Minute,
}

// Registry is the clusters by name. It is safe for concurrent use.
type Registry struct {
	config  Config
	limits  wire.Limits
	metrics *metrics.Metrics

	mu       sync.RWMutex
	clusters map[string]*Cluster
}

// NewRegistry returns a registry with no clusters, each of which will be held to limits.
func NewRegistry(c Config, limits wire.Limits, m *metrics.Metrics) *Registry {
	c.MaxClusters = cmp.Or(c.MaxClusters, Defaults.MaxClusters)
	c.HoldFor = cmp.Or(c.HoldFor, Defaults.HoldFor)
	c.MaxAge = cmp.Or(c.MaxAge, Defaults.MaxAge)
	c.MaxUsageAge = cmp.Or(c.MaxUsageAge, Defaults.MaxUsageAge)
	if c.Now == nil {
		c.Now = time.Now
	}
	r := &Registry{config: c, limits: limits, metrics: m, clusters: map[string]*Cluster{}}
	r.addGauge("berth_cluster_state_age_seconds", "Time since a cluster's state was last known to be right.",
		func(c api.Cluster) float64 { return c.AgeSeconds })
	r.addGauge("berth_cluster_held_tasks", "Advice that is neither confirmed nor released.",
		func(c api.Cluster) float64 { return float64(c.HeldCount) })
	return r
}

// addGauge adds a metric that has a value for each cluster.
func (r *Registry) addGauge(name, help string, of func(api.Cluster) float64) {
	r.metrics.Gauges(name, help, []string{"cluster"}, func(set func(float64, ...string)) {
		for _, c := range r.List().Clusters {
			set(of(c), c.Name)
		}
	})
}

// Find returns a cluster, or an error of the kind fault.KindNotFound.
func (r *Registry) Find(name string) (*Cluster, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if c := r.clusters[name]; c != nil {
		return c, nil
	}
	return nil, fault.NotFound("cluster: %.80q is not registered, or Berth has restarted; "+
		"register it with PUT /v1/clusters/{name}", name)
}

// validName is compiled when it is first needed, which spares every other command the time.
var validName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)
})

// Put registers a cluster, or replaces its hosts. Held advice and learned lifetimes are kept.
func (r *Registry) Put(ctx context.Context, name string, change *wire.Change) (*Cluster, error) {
	if c, err := r.Find(name); err == nil {
		return c, c.replace(ctx, change)
	}
	c := r.newCluster(name)
	err := c.fill(ctx, change)
	if err == nil {
		err = r.add(c)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// Watch adds a cluster that only its watcher changes.
func (r *Registry) Watch(name string) (*Cluster, error) {
	c := r.newCluster(name)
	c.watched = true
	return c, r.add(c)
}

func (r *Registry) add(c *Cluster) error {
	if !validName().MatchString(c.name) {
		return fault.Invalid("cluster: the name %.80q must be up to 128 letters, digits, dots, dashes and underscores",
			c.name)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.clusters) >= r.config.MaxClusters { // those that have gone stale make way
		for name, old := range r.clusters {
			if old.abandoned() {
				r.drop(name)
			}
		}
	}
	if r.clusters[c.name] == nil && len(r.clusters) >= r.config.MaxClusters {
		return fault.Unprocessable("there are already %d clusters, the limit (max-clusters): delete one",
			len(r.clusters))
	}
	r.drop(c.name) // two callers may register one name at once
	r.clusters[c.name] = c
	return nil
}

// drop forgets a cluster, if it is there. The registry must be locked.
func (r *Registry) drop(name string) {
	if c := r.clusters[name]; c != nil {
		delete(r.clusters, name)
		c.close()
	}
}

// Delete forgets a registered cluster.
func (r *Registry) Delete(name string) error {
	c, err := r.Find(name)
	if err != nil {
		return err
	}
	if c.watched {
		return c.errWatched()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop(name)
	return nil
}

// List sums up every cluster, by name.
func (r *Registry) List() api.Clusters {
	r.mu.RLock()
	all := slices.Collect(maps.Values(r.clusters))
	r.mu.RUnlock()
	slices.SortFunc(all, func(a, b *Cluster) int { return strings.Compare(a.name, b.name) })
	list := api.Clusters{Clusters: make([]api.Cluster, len(all))}
	for i, c := range all {
		list.Clusters[i] = c.Summary()
	}
	return list
}
