# Berth's own trace and hosts files. Every other column is a resource.
trace: {id: id, arrival: arrival_seconds, duration: duration_seconds, time_unit: 1s, workload: workload}
hosts:
  id: id
  count: count
  idle_watts: idle_watts
  max_watts: max_watts
  price_per_hour: price_per_hour
  labels: {node.kubernetes.io/instance-type: instance_type}
