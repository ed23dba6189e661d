# Alibaba cluster-trace-v2017, batch_task.csv: one task a row, with the request of one instance.
# Only a terminated task's last change is its end. Memory is in thousandths of a machine.
trace:
  header: [task_create_time, task_end_time, job_id, task_id, number_of_instances, status,
    number_of_cpus_requested_per_instance_in_the_task, normalized_memory_requested_per_instance_in_the_task]
  id: task_id
  arrival: task_create_time
  end: task_end_time
  time_unit: 1s
  workload: job_id
  instances: number_of_instances
  keep: {status: [Terminated]}
  resources:
    cpu: {column: number_of_cpus_requested_per_instance_in_the_task, unit: 10m}
    memory: {column: normalized_memory_requested_per_instance_in_the_task, unit: 1k}
