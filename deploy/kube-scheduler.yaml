# For a kube-scheduler on the same machine as "berth serve --kubeconfig FILE".
# Add your clientConnection.kubeconfig and leaderElection.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
# By default only a sample of the nodes is scored, and the best one is often not among them.
percentageOfNodesToScore: 100
extenders:
  # There is no filterVerb: a filter that fails can keep every pod pending.
  - urlPrefix: http://127.0.0.1:8080/v1/kubernetes
    # "best" scores six nodes at most. "prioritize" scores them all, and the scheduler is slow to read that.
    prioritizeVerb: best
    # One point from Berth is then worth 2,000, which is more than all the built-in scores together.
    # They still settle ties, and decide alone when Berth is down or abstains.
    weight: 200
    nodeCacheCapable: true
    ignorable: true
    httpTimeout: 500ms
