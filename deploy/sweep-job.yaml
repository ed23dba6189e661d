# A sweep as an Indexed Job. Set the image, and keep completions equal to --indexes.
# docs/training.md says how to merge the results.
apiVersion: v1
kind: ConfigMap
metadata: {name: berth-sweep}
data:
  sweep.yaml: |
    command: train
    settings: {scenario: pack, steps: 3000000}
    vary:
      seed: [1, 2, 3, 4, 5, 6]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: berth-sweep}
spec:
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: berth-sweep}
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  backoffLimitPerIndex: 3
  podReplacementPolicy: Failed # a retry must not start while the old pod still holds its run
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: sweep
          image: berth:latest
          imagePullPolicy: IfNotPresent
          args: [sweep, /etc/sweep/sweep.yaml, --out=/runs, --indexes=3]
          env:
            - name: BERTH_INDEX
              valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
          resources: {requests: {cpu: "2", memory: 512Mi}, limits: {cpu: "2", memory: 2Gi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: sweep, mountPath: /etc/sweep, readOnly: true}
            - {name: runs, mountPath: /runs}
      volumes:
        - {name: sweep, configMap: {name: berth-sweep}}
        - {name: runs, persistentVolumeClaim: {claimName: berth-sweep}}
