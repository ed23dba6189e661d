# Berth's trace with a start and an end, as seconds or dates. Every other column is a resource.
trace: {id: id, arrival: start, end: end, workload: workload}
