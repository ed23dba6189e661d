{{- if eq .Values.mode "scheduler" }}
{{- $name := printf "%s-scheduler" .Release.Name }}
{{- $labels := include "berth.labels" (list . "berth-scheduler") }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace }}}
data:
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    leaderElection: {leaderElect: false}
    percentageOfNodesToScore: 100
    profiles: [{schedulerName: {{ .Values.scheduler.name | quote }}}]
    extenders:
      - urlPrefix: {{ include "berth.scheme" . | lower }}://{{ .Release.Name }}.{{ .Release.Namespace }}.svc:8080/v1/kubernetes
        prioritizeVerb: prioritize
        weight: 200 # one point from Berth outweighs all the built-in scores, which decide alone when it is down
        nodeCacheCapable: true
        ignorable: true
        httpTimeout: 500ms
        {{- if not .Values.allowUnauthenticated }}
        enableHTTPS: true
        tlsConfig: {caFile: /etc/berth/ca.crt, certFile: /etc/berth/client.crt, keyFile: /etc/berth/client.key}
        {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace }}, labels: {{ $labels }}}
spec:
  replicas: 1
  strategy: {type: Recreate} # there is no leader election
  selector: {matchLabels: {{ $labels }}}
  template:
    metadata:
      labels: {{ $labels }}
      annotations: {berth/settings: {{ list .Chart.Version .Values.scheduler.name .Values.allowUnauthenticated | toJson | sha256sum | quote }}}
    spec:
      serviceAccountName: {{ $name }}
      securityContext: {{ include "berth.podSecurity" . }}
      containers:
        - name: kube-scheduler
          image: {{ .Values.scheduler.image | quote }}
          command: [kube-scheduler, --config=/etc/scheduler/scheduler.yaml]
          livenessProbe: {httpGet: {path: /healthz, port: 10259, scheme: HTTPS}, initialDelaySeconds: 15}
          readinessProbe: {httpGet: {path: /healthz, port: 10259, scheme: HTTPS}}
          resources: {{ toJson .Values.scheduler.resources }}
          securityContext: {{ include "berth.containerSecurity" . }}
          volumeMounts:
            - {name: config, mountPath: /etc/scheduler, readOnly: true}
            - {name: credentials, mountPath: /etc/berth, readOnly: true}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        - name: credentials
          secret:
            secretName: {{ .Release.Name }}
            items: [{key: ca.crt, path: ca.crt}, {key: client.crt, path: client.crt}, {key: client.key, path: client.key}]
{{- end }}
