# "scheduler": one Berth that watches the cluster, and a second kube-scheduler that asks it.
# "service": stateless replicas with no access to the cluster, for /v1/placements, Volcano and Nova's weigher.
mode: scheduler
replicas: 2 # in the mode "service" only: the ledger of advice lives in one process

# Build it from the Dockerfile, and push it to where your nodes can pull it.
image: berth:latest
resources:
  requests: {cpu: 200m, memory: 256Mi}
  limits: {memory: 1Gi}

# Demand is expected to reach the cluster's capacity, so leaving no pod pending matters more than using few nodes.
runsFull: false
# More flags of berth serve, such as --kube-mode=shadow or --kube-selector=berth=yes.
args: []
# A claim that holds the model folder. With it, the Secret's admin-token may change models.
modelsClaim: ""

# Plain HTTP with no token, for callers that can send no credentials, such as Volcano.
# Only the pods that allowFrom lists, as the peers of a NetworkPolicy, can then reach Berth.
allowUnauthenticated: false
allowFrom: []

scheduler:
  # Pods opt in with this as their spec.schedulerName.
  name: berth
  # Keep it within one minor version of your control plane.
  image: registry.k8s.io/kube-scheduler:v1.34.3
  resources:
    requests: {cpu: 100m, memory: 256Mi}
