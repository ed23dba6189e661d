# The pods of Alibaba cluster-trace-gpu-v2023, with shares of a GPU as they were asked for.
trace:
  id: name
  arrival: creation_time
  end: deletion_time
  time_unit: 1s
  selector: {model: gpu_spec}
  resources:
    cpu: {column: cpu_milli, unit: 1m}
    memory: {column: memory_mib, unit: 1Mi}
    gpu: {column: num_gpu, thousandths: gpu_milli}
