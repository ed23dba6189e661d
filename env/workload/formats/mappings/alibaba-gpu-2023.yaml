# Alibaba cluster-trace-gpu-v2023. A pod with a share of a GPU takes the whole of it.
trace:
  id: name
  arrival: creation_time
  end: deletion_time
  time_unit: 1s
  selector: {model: gpu_spec}
  resources:
    cpu: {column: cpu_milli, unit: 1m}
    memory: {column: memory_mib, unit: 1Mi}
    gpu: {column: num_gpu}
hosts:
  id: sn
  labels: {model: model}
  resources:
    cpu: {column: cpu_milli, unit: 1m}
    memory: {column: memory_mib, unit: 1Mi}
    gpu: {column: gpu}
