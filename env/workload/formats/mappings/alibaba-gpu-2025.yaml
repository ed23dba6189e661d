# Alibaba cluster-trace-gpu-v2025. An instance with no creation time ran before the trace began.
trace:
  id: instance_sn
  arrival: creation_time
  end: deletion_time
  time_unit: 1s
  empty_arrival_is_start: true
  workload: app_name
  max_per_host: max_instance_per_node
  resources:
    cpu: {column: cpu_request}
    memory: {column: memory_request, unit: 1Gi}
    gpu: {column: gpu_request}
