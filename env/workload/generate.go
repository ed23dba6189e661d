package workload

import (
	"math"
	"slices"
	"sort"
	"strconv"

	"github.com/berth/berth/env/cluster"
)

// Size is the size of a generated cluster. Everything else about it is drawn from the seed.
type Size struct {
	// Hosts is about how many hosts the peak demand fills.
	Hosts float64
	// Spare is the fleet's capacity over the peak demand. Near 1, some jobs will not fit.
	Spare float64
	// Turnover is about how many jobs arrive for each that runs at the peak.
	Turnover float64
	// MaxJobs bounds the arrivals.
	MaxJobs int
	// Seconds is about how long the arrivals last.
	Seconds float64
	// Endless makes every job run for ever.
	Endless bool
}

// application is a source of jobs that are alike in size and, loosely, in run time.
type application struct {
	*Spec
	median   float64 // run time, as a share of the episode
	replicas float64 // mean jobs in a burst
}

// Generate draws a cluster: a family of hosts and requests, heavy-tailed run times, bursts of
// replicas, and waves of arrivals.
func Generate(seed uint64, size Size) (*Fleet, *Trace) {
	r := NewRand(seed, 0)
	f := drawFamily(r)
	apps, popularity := drawApplications(r, f, size.Turnover)
	mix := make([]float64, len(f.shapes))
	mean := make([]float64, len(f.resources)) // capacity of the average host
	var weights float64
	for i := range mix {
		mix[i] = r.LogBetween(0.08, 1)
		weights += mix[i]
	}
	for i, shape := range f.shapes {
		mix[i] /= weights
		for res, amount := range shape {
			mean[res] += mix[i] * float64(amount)
		}
	}
	jobs := int(min(size.Hosts*size.Turnover*jobsPerHost(apps, popularity, mean), float64(size.MaxJobs)))
	trace := &Trace{Resources: f.resources, Jobs: drawJobs(r, apps, popularity, max(jobs, 50), size.Seconds)}
	for i := 0; size.Endless && i < len(trace.Jobs); i++ {
		trace.Jobs[i].Seconds = math.Inf(1)
	}

	needed := 0.0
	for res, peak := range trace.Peak() {
		needed = max(needed, peak/mean[res])
	}
	fleet := &Fleet{Resources: f.resources}
	metered := r.Chance(0.5)
	for i, place := range r.Perm(len(f.shapes)) {
		host := cluster.Host{ID: string(rune('a' + place)), Capacity: f.shapes[i]}
		if metered {
			peak := (100 + 5*float64(host.Capacity[0])/cluster.Unit) * r.LogNormal(0.2)
			host.Power = cluster.Power{peak * r.Between(0.3, 0.6), peak}
		}
		fleet.Add(host, int(math.Ceil(mix[i]*needed*size.Spare)))
	}
	return fleet.For(trace), trace
}

// drawApplications returns applications and their cumulative shares of bursts.
func drawApplications(r Rand, f family, turnover float64) (apps []application, popularity []float64) {
	apps = make([]application, int(r.LogBetween(15, 300)))
	popularity = make([]float64, len(apps))
	skew, spread, burst := r.Between(0.3, 1), r.Between(0.8, 2.3), r.LogBetween(1, 8)
	sum, pace, giants := 0.0, r.LogBetween(0.08, 0.5), Pick(r, 0, 0, 2, 4)
	for i := range apps {
		request := f.request()
		for !slices.ContainsFunc(f.shapes, func(shape cluster.Vector) bool { return request.Within(shape) }) {
			request = f.request()
		}
		weight := math.Pow(float64(i+2), -skew)
		if i >= len(apps)-giants { // now and then a job needs most of a host
			request, weight = slices.Clone(Pick(r, f.shapes...)), sum*r.LogBetween(0.002, 0.015)
			for res, share := 0, r.Between(0.7, 1); res < len(request); res++ {
				request[res] = min(request[res], cluster.Unit*int64(math.Ceil(share*float64(request[res])/cluster.Unit)))
			}
		}
		// The wider the spread, the more of the load is in the tail, so the shorter the median.
		median := math.Exp(-0.35*spread*spread) / turnover * r.LogNormal(spread)
		apps[i] = application{&Spec{Workload: "app" + strconv.Itoa(i), Request: request}, pace * median, r.LogBetween(1, burst*1.01)}
		sum += weight
		popularity[i] = sum
	}
	for i := range popularity {
		popularity[i] /= sum
	}
	return apps, popularity
}

// jobsPerHost is how many average jobs fill the average host.
func jobsPerHost(apps []application, popularity, capacity []float64) float64 {
	share := 0.0
	for res := range capacity {
		var mean, before float64
		for i, app := range apps {
			mean += (popularity[i] - before) * float64(app.Request[res])
			before = popularity[i]
		}
		share = max(share, mean/capacity[res])
	}
	return 1 / share
}

func drawJobs(r Rand, apps []application, popularity []float64, count int, span float64) []Job {
	scatter, endless := r.Between(0.5, 1.6), Pick(r, 0, 0, 0.003, 0.01, 0.04, 0.08)
	floods := Pick(r, 0.0, 10, 30) / float64(count) // the chance that a burst is a large part of the load
	swing := drawSwing(r)
	// Some clusters begin with services that already run and will not end.
	jobs, services := make([]Job, 0, count), int(float64(count)*Pick(r, 0, 0, 0, 0, 0.01, 0.05, 0.4))
	for len(jobs) < services {
		app := &apps[r.IntN(len(apps))]
		spec := &Spec{Request: app.Request, Workload: "service-" + app.Workload}
		for range min(1+r.IntN(8), services-len(jobs)) {
			jobs = append(jobs, Job{Seconds: span * 10 * r.LogNormal(1.5), Spec: spec})
		}
	}
	for now := 0.0; len(jobs) < count; {
		app := &apps[min(sort.SearchFloat64s(popularity, r.Float64()), len(apps)-1)]
		replicas := 1 + int(r.ExpFloat64()*(app.replicas-1))
		if r.Chance(floods) {
			replicas = 1 + int(float64(count)*r.LogBetween(0.003, 0.04))
		}
		replicas = min(replicas, count-len(jobs))
		seconds := span * app.median * r.LogNormal(scatter)
		if r.Chance(endless) {
			seconds = math.Inf(1)
		}
		apart := Pick(r, 0.05, 0.3, 1)
		for range replicas {
			jobs = append(jobs, Job{Arrival: now, Seconds: max(seconds*r.LogNormal(apart), 1), Spec: app.Spec})
		}
		rate := float64(count) / span * swing(now/span)
		now += float64(replicas) * r.ExpFloat64() / rate
	}
	return jobs
}

// drawSwing returns the arrival rate, about 1 on average, at a share of the episode: a slow wave
// times a quick one. In its troughs hosts can empty, which is where placement pays.
func drawSwing(r Rand) func(at float64) float64 {
	slow, quick := r.Between(0.2, 0.9), r.Between(0, 0.8)
	days, phase, hours := r.LogBetween(1.5, 6), r.Float64(), r.LogBetween(6, 25)
	return func(at float64) float64 {
		return (1 + slow*math.Sin(2*math.Pi*(phase+days*at))) * (1 + quick*math.Sin(2*math.Pi*hours*at))
	}
}
