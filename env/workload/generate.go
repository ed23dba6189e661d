package workload

import (
	"cmp"
	"math"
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
	// Zero means as many as MaxJobs leaves for so many hosts.
	Turnover float64
	// MaxJobs bounds the arrivals.
	MaxJobs int
	// Seconds is about how long the arrivals last.
	Seconds float64
	// Longest, if not zero, is a limit on run times, as a share of Seconds. Batch systems have one.
	Longest float64
	// Family is the kind of data centre. The zero value draws one of the usual kinds.
	Family Family
	// Endless makes every job run for ever.
	Endless bool
}

const (
	// minJobs is the fewest jobs in a generated trace.
	minJobs = 50
	// leastTurnover bounds one that follows from MaxJobs. Past usualTurnover, fewer of the jobs last for ever.
	leastTurnover, usualTurnover = 3, 16
)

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
	f := size.Family.draw(r)
	apps, popularity := drawApplications(r, f, cmp.Or(size.Turnover, 1))
	mix := drawMix(r, len(f.shapes))
	averageHost := make([]float64, len(f.resources))
	for i, shape := range f.shapes {
		addTimes(averageHost, shape, mix[i])
	}

	perHost := jobsPerHost(apps, popularity, averageHost)
	if size.Turnover == 0 {
		size.Turnover = max(float64(size.MaxJobs)/(size.Hosts*perHost), leastTurnover)
		for i := range apps {
			apps[i].median /= size.Turnover
		}
	}
	jobs := int(min(size.Hosts*size.Turnover*perHost, float64(size.MaxJobs)))
	trace := &Trace{Resources: f.resources, Jobs: drawJobs(r, apps, popularity, max(jobs, minJobs), size)}
	size.limitRunTimes(trace.Jobs)

	hostsAtPeak := 0.0
	for res, peak := range trace.Peak() {
		hostsAtPeak = max(hostsAtPeak, peak/averageHost[res])
	}
	counts := make([]int, len(mix))
	for i, share := range mix {
		counts[i] = int(math.Ceil(share * hostsAtPeak * size.Spare))
	}
	return drawFleet(r, f, counts).For(trace), trace
}

func (size *Size) limitRunTimes(jobs []Job) {
	for i := range jobs {
		if size.Endless {
			jobs[i].Seconds = math.Inf(1)
		} else if size.Longest > 0 {
			jobs[i].Seconds = min(jobs[i].Seconds, size.Longest*size.Seconds)
		}
	}
}

// drawMix returns each shape's share of the hosts.
func drawMix(r Rand, shapes int) []float64 {
	mix := make([]float64, shapes)
	sum := 0.0
	for i := range mix {
		mix[i] = r.LogBetween(0.08, 1)
		sum += mix[i]
	}
	for i := range mix {
		mix[i] /= sum
	}
	return mix
}

// drawFleet returns so many hosts of each shape. The shapes get their letters at random, so that the
// order of ids favours none. Half of all fleets have power figures.
func drawFleet(r Rand, f family, counts []int) *Fleet {
	const baseWatts, wattsPerCore = 100, 5
	fleet := &Fleet{Resources: f.resources}
	metered := r.Chance(0.5)
	for i, letter := range r.Perm(len(f.shapes)) {
		host := cluster.Host{ID: string(rune('a' + letter)), Offer: cluster.Offer{Capacity: f.shapes[i]}}
		if metered {
			maxWatts := (baseWatts + wattsPerCore*float64(host.Capacity[0])/cluster.Unit) * r.LogNormal(0.2)
			idleWatts := maxWatts * r.Between(0.3, 0.6)
			host.Power = cluster.Power{idleWatts, maxWatts}
		}
		fleet.Add(host, counts[i])
	}
	return fleet
}

// drawApplications returns applications and their cumulative shares of bursts.
func drawApplications(r Rand, f family, turnover float64) (apps []application, popularity []float64) {
	apps = make([]application, int(r.LogBetween(15, 300)))
	popularity = make([]float64, len(apps))
	skew := r.Between(0.3, 1)     // the exponent of Zipf's law for popularity
	spread := r.Between(0.8, 2.3) // of the logarithm of applications' run times
	maxReplicas := r.LogBetween(1, 8)
	runTimeScale := r.LogBetween(0.08, 0.5)
	giants := Pick(r, 0, 0, 2, 4) // rare applications whose jobs need most of a host
	sum := 0.0
	for i := range apps {
		request := f.fittingRequest()
		weight := math.Pow(float64(i+2), -skew)
		if i >= len(apps)-giants {
			shape := Pick(r, f.shapes...)
			weight = sum * r.LogBetween(0.002, 0.015)
			request = giantRequest(r, shape)
		}
		// The wider the spread, the more of the load is in the tail, so the shorter the median.
		median := math.Exp(-0.35*spread*spread) / turnover * r.LogNormal(spread)
		apps[i] = application{
			Spec:     &Spec{Workload: "app" + strconv.Itoa(i), Request: request},
			median:   runTimeScale * median,
			replicas: r.LogBetween(1, maxReplicas*1.01),
		}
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

// drawJobs returns count jobs that arrive in bursts of replicas.
func drawJobs(r Rand, apps []application, popularity []float64, count int, size Size) []Job {
	span, lasting := size.Seconds, min(usualTurnover/size.Turnover, 1)
	burstSpread := r.Between(0.5, 1.6) // of the logarithm of run times, between an application's bursts
	endlessChance := lasting * Pick(r, 0, 0, 0.003, 0.01, 0.04, 0.08)
	floodChance := Pick(r, 0.0, 10, 30) / float64(count) // a flood is a burst that is a large part of the load
	swing := drawSwing(r)
	services := int(float64(count) * lasting * Pick(r, 0, 0, 0, 0, 0.01, 0.05, 0.4))
	jobs := append(make([]Job, 0, count), drawServices(r, apps, services, span)...)
	now := 0.0
	for len(jobs) < count {
		app := &apps[min(sort.SearchFloat64s(popularity, r.Float64()), len(apps)-1)]
		replicas := 1 + int(r.ExpFloat64()*(app.replicas-1))
		if r.Chance(floodChance) {
			replicas = 1 + int(float64(count)*r.LogBetween(0.003, 0.04))
		}
		replicas = min(replicas, count-len(jobs))
		seconds := span * app.median * r.LogNormal(burstSpread)
		if r.Chance(endlessChance) {
			seconds = math.Inf(1)
		}
		replicaSpread := Pick(r, 0.05, 0.3, 1)
		for range replicas {
			jobs = append(jobs, Job{Arrival: now, Seconds: max(seconds*r.LogNormal(replicaSpread), 1), Spec: app.Spec})
		}
		rate := float64(count) / span * swing(now/span)
		now += float64(replicas) * r.ExpFloat64() / rate
	}
	return jobs
}

// drawServices returns jobs that already run at the start, most of which outlast the episode.
func drawServices(r Rand, apps []application, count int, span float64) []Job {
	const maxReplicas, medianEpisodes = 8, 10
	jobs := make([]Job, 0, count)
	for len(jobs) < count {
		app := &apps[r.IntN(len(apps))]
		spec := &Spec{Request: app.Request, Workload: "service-" + app.Workload}
		for range min(1+r.IntN(maxReplicas), count-len(jobs)) {
			jobs = append(jobs, Job{Seconds: span * medianEpisodes * r.LogNormal(1.5), Spec: spec})
		}
	}
	return jobs
}

// drawSwing returns the arrival rate, about 1 on average, at a share of the episode: a slow wave
// times a quick one. In its troughs hosts can empty, which is where placement pays.
func drawSwing(r Rand) func(at float64) float64 {
	slowHeight := r.Between(0.2, 0.9)
	quickHeight := r.Between(0, 0.8)
	slowCycles := r.LogBetween(1.5, 6)
	phase := r.Float64()
	quickCycles := r.LogBetween(6, 25)
	return func(at float64) float64 {
		slow := 1 + slowHeight*math.Sin(2*math.Pi*(phase+slowCycles*at))
		quick := 1 + quickHeight*math.Sin(2*math.Pi*quickCycles*at)
		return slow * quick
	}
}
