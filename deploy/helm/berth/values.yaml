# "scheduler": Berth watches the cluster, and a second kube-scheduler asks it.
# "service": stateless replicas with no access to the cluster, for /v1/placements, Volcano and Nova's weigher.
mode: scheduler
# Left empty it is 2, or 1 in the mode "scheduler" with a modelsClaim, which may not let two pods mount it.
replicas: null

# Build it from the Dockerfile, and push it to where your nodes can pull it.
image: berth:latest
resources:
  requests: {cpu: 200m, memory: 256Mi}
  limits: {memory: 1Gi}

# These hold for the pods of both Berth and the scheduler.
imagePullSecrets: []
priorityClassName: ""
tolerations: []
nodeSelector: {}
podAnnotations: {}

# Demand is expected to reach the cluster's capacity, so leaving no pod pending matters more than using few nodes.
runsFull: false
# The text of a price list, such as "--set-file prices=prices.csv".
prices: ""
# More flags of berth serve, such as --kube-mode=shadow or --prometheus=URL.
args: []
# A claim that holds the model folder. With it, the Secret's admin-token may change models.
modelsClaim: ""

# Keep the cluster packed. Only with this may Berth cordon nodes and evict pods. An empty value is the flag's default.
repack:
  enabled: false
  every: ""
  minNodeAge: ""
  maxDrainingNodes: ""
  moveCostHours: ""
  headroom: ""
  # Such as "Mon-Fri 22:00-06:00 Europe/Berlin".
  windows: []
  # Such as local-storage.
  allow: []
  # Move a Deployment's only pod by a rollout. This lets Berth patch every Deployment.
  surge: false

# Send the new pods of each namespace labelled berth/schedule=true to the chart's scheduler. While Berth or that
# scheduler is down, they go to the default one.
routeNamespaces: false

# By default the chart makes certificates and tokens once, and keeps them. With either of these, it makes nothing at
# random, so two renders are the same.
credentials:
  # A Secret with ca.crt, tls.crt, tls.key, client.crt, client.key, token and, for a modelsClaim, admin-token.
  # With certManager, it needs only the tokens, and may be left out.
  existingSecret: ""
  # That Secret's ca.crt, which routeNamespaces needs unless certManager is on.
  caCertificate: ""
  # Have cert-manager issue and renew the certificates.
  certManager: false

# Plain HTTP with no token, for callers that can send no credentials, such as Volcano.
# Only the pods that allowFrom lists, as the peers of a NetworkPolicy, can then reach Berth.
allowUnauthenticated: false
allowFrom: []

scheduler:
  # Pods opt in with this as their spec.schedulerName.
  name: berth
  replicas: 2
  # The tag is the cluster's own version, since a newer scheduler binds nothing. An image overrides both.
  repository: registry.k8s.io/kube-scheduler
  image: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
