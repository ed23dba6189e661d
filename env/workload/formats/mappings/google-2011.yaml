# A count of Google's 2011 machines by capacity. Its task events need no mapping.
hosts:
  count: number_of_machines
  resources:
    cpu: {column: cpu}
    memory: {column: memory}
