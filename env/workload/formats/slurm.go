package formats

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/env/cluster"
	"github.com/berth/berth/env/workload"
	"github.com/berth/berth/env/workload/table"
)

// SacctCommand prints all that is read of Slurm's accounts.
const SacctCommand = "sacct --allusers --parsable2 --starttime 2024-01-01 --format JobID,User,Start,End,AllocTRES"

// slurmHeader finds a line with the title of sacct's column of IDs, and that of another column which only it has.
var slurmHeader = regexp.MustCompile(`(?i)` + slurmID + `.*` + slurmOnly + `|` + slurmOnly + `.*` + slurmID)

const (
	slurmID   = `\bJobID(Raw)?\b`
	slurmOnly = `\b(NCPUS|AllocCPUS|ReqCPUS|AllocTRES|ReqTRES|ReqMem|ExitCode|Elapsed)\b`
)

func isSlurm(text *bufio.Reader) bool {
	const enough = 4096
	head, _ := text.Peek(enough)
	return slurmHeader.Match(head)
}

// The resources of a Slurm job, in order.
const (
	slurmCPU = iota
	slurmGPU
	slurmMemory
	slurmResources
)

// slurmMostNodes is far more than any machine has.
const slurmMostNodes = 200_000

// slurmRows turns the rows of sacct's output into jobs. A job arrives when it starts, since that is when it is placed.
type slurmRows struct {
	*table.Table
	times *times
	trace *builder
	// These are positions of columns, or -1 for those that the file lacks.
	id, user, start, end, elapsed, tres, cpus, memory, nodes int
	// seen is true for each resource that some job has.
	seen [slurmResources]bool
}

func readSlurm(text *bufio.Reader, dateOrder string, b *builder) error {
	text = table.Unpadded(text)
	t, err := table.New(text, "JobID")
	if errors.Is(err, table.ErrNoHeader) {
		t, err = table.New(text, "JobIDRaw")
	}
	if err != nil {
		return err
	}
	r := &slurmRows{
		Table: t, trace: b,
		id:      t.IndexAny("JobID", "JobIDRaw"),
		user:    t.IndexAny("User", "Account"),
		start:   t.Index("Start"),
		end:     t.Index("End"),
		elapsed: t.IndexAny("ElapsedRaw", "Elapsed"),
		tres:    t.IndexAny("AllocTRES", "ReqTRES"),
		cpus:    t.IndexAny("NCPUS", "AllocCPUS", "ReqCPUS"),
		memory:  t.Index("ReqMem"),
		nodes:   t.IndexAny("NNodes", "AllocNodes"),
	}
	if r.start < 0 || max(r.end, r.elapsed) < 0 || max(r.tres, r.cpus) < 0 {
		return fmt.Errorf("it is from sacct, and needs Start, End and AllocTRES or NCPUS, as from: %s", SacctCommand)
	}
	r.times, err = newTimes(t, "", dateOrder)
	if err != nil {
		return err
	}
	b.Format = "Slurm's sacct"
	b.Resources = []string{slurmCPU: "cpu", slurmGPU: "gpu", slurmMemory: "memory"}
	if err := t.Each(r.read); err != nil {
		return err
	}
	b.columns = r.asked()
	return r.times.settle()
}

// asked is the resources that some job has.
func (r *slurmRows) asked() (columns sifted) {
	for resource, name := range r.trace.Resources {
		if r.seen[resource] {
			columns.names = append(columns.names, name)
			columns.positions = append(columns.positions, resource)
		}
	}
	return columns
}

// known reports whether a cell has a value.
func (r *slurmRows) known(column int) bool {
	return !slices.Contains([]string{"", "unknown", "none"}, strings.ToLower(r.Cell(column)))
}

func (r *slurmRows) read() (err error) {
	r.trace.Rows++
	job := workload.Job{ID: r.Cell(r.id)}
	switch {
	case strings.Contains(job.ID, "."):
		return r.trace.skip("a step of a job")
	case !r.known(r.start):
		return r.trace.skip("never started")
	}
	job.Arrival, err = r.times.instant(r.start)
	if err != nil {
		return err
	}
	job.Seconds, err = r.runTime(job.Arrival)
	if err != nil {
		return err
	}
	size, err := r.size()
	if err != nil {
		return err
	}
	if size.cpus == 0 {
		return r.trace.skip("no requests")
	}
	return r.add(job, size)
}

// runTime is infinite for a job that still runs.
func (r *slurmRows) runTime(start float64) (float64, error) {
	if r.end < 0 {
		return r.times.span(r.elapsed)
	}
	if !r.known(r.end) {
		return math.Inf(1), nil
	}
	end, err := r.times.instant(r.end)
	return end - start, err
}

// add adds a task for each of a job's nodes, with an equal share of what the job has.
func (r *slurmRows) add(job workload.Job, size slurmSize) error {
	share := func(total float64) float64 { return math.Ceil(total / size.nodes) }
	spec := wants{Request: make(cluster.Vector, len(r.trace.Resources)), Workload: r.Cell(r.user)}
	for resource, total := range []float64{slurmCPU: size.cpus, slurmGPU: size.gpus, slurmMemory: size.bytes} {
		if share(total)*cluster.Unit > cluster.MaxAmount {
			return fmt.Errorf("its %s %w", r.trace.Resources[resource], cluster.ErrTooLarge)
		}
		spec.Request[resource] = int64(share(total)) * cluster.Unit
		r.seen[resource] = r.seen[resource] || total > 0
	}
	if size.nodes == 1 {
		return r.trace.add(job, &spec)
	}
	spec.Workload = job.ID
	spec.MaxPerHost = 1
	for node := range int(size.nodes) {
		job.ID = spec.Workload + "/" + strconv.Itoa(node)
		if err := r.trace.add(job, &spec); err != nil {
			return err
		}
	}
	return nil
}

// slurmSize is what a job has on all its nodes together.
type slurmSize struct{ cpus, gpus, bytes, nodes float64 }

// size reads the trackable resources, and takes what they leave out from the other columns.
func (r *slurmRows) size() (size slurmSize, err error) {
	tres := map[string]string{}
	for item := range strings.SplitSeq(r.Cell(r.tres), ",") {
		name, amount, _ := strings.Cut(strings.ToLower(item), "=")
		if kind, _, typed := strings.Cut(name, ":"); typed && tres[kind] == "" {
			name = kind // "gres/gpu:a100" stands in where "gres/gpu" is not tracked
		}
		tres[name] = amount
	}
	memory := cmp.Or(tres["mem"], strings.ToLower(r.Cell(r.memory)))
	var faults [4]error
	size.cpus, faults[0] = slurmNumber(cmp.Or(tres["cpu"], r.Cell(r.cpus)), 1)
	size.gpus, faults[1] = slurmNumber(tres["gres/gpu"], 1)
	size.nodes, faults[2] = slurmNumber(cmp.Or(tres["node"], r.Cell(r.nodes)), 1)
	size.bytes, faults[3] = slurmNumber(strings.TrimRight(memory, "cn?"), 1<<20)
	size.nodes = max(math.Ceil(size.nodes), 1)
	// Before Slurm 21.08, ReqMem is for each CPU or for each node.
	if strings.HasSuffix(memory, "c") {
		size.bytes *= size.cpus
	} else if strings.HasSuffix(memory, "n") {
		size.bytes *= size.nodes
	}
	switch {
	case strings.HasSuffix(r.Cell(r.tres), "+"):
		return size, r.Errorf(r.tres, "was cut short by sacct: give it --parsable2")
	case size.nodes > slurmMostNodes:
		return size, fmt.Errorf("%.0f nodes are over the limit of %d for one job", size.nodes, slurmMostNodes)
	}
	return size, cmp.Or(faults[:]...)
}

// slurmNumber reads an amount whose letter, if it has one, is a power of 1,024. With none it counts so much.
func slurmNumber(text string, unit float64) (float64, error) {
	if text == "" {
		return 0, nil
	}
	digits := text
	if power := strings.Index("kmgtp", strings.ToLower(text[len(text)-1:])); power >= 0 {
		digits = text[:len(text)-1]
		unit = math.Pow(1024, float64(power+1))
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || !(number >= 0 && number < math.MaxInt64) {
		return 0, fmt.Errorf("%.40q is not an amount such as 4 or 16G", text)
	}
	return number * unit, nil
}
