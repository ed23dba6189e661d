# The vmtable of the Azure Public Dataset, V1 and V2. V2's open buckets are taken as 30 cores and 70 GB.
trace:
  header: [vmid, subscriptionid, deploymentid, vmcreated, vmdeleted, maxcpu, avgcpu, p95maxcpu, vmcategory, vmcorecount, vmmemory]
  id: vmid
  arrival: vmcreated
  end: vmdeleted
  time_unit: 1s
  workload: subscriptionid
  resources:
    cpu: {column: vmcorecount, values: {">24": "30"}}
    memory: {column: vmmemory, unit: 1Gi, values: {">64": "70"}}
