# Alibaba cluster-trace-v2017 as CloudSimPy's jobs.csv: one task a row. Memory is in thousandths of a machine.
trace:
  id: task_id
  arrival: submit_time
  duration: duration
  time_unit: 1s
  workload: job_id
  instances: instances_num
  resources:
    cpu: {column: cpu}
    memory: {column: memory, unit: 1k}
