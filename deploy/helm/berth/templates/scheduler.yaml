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
    leaderElection: {leaderElect: true, resourceNamespace: {{ .Release.Namespace }}, resourceName: {{ $name }}}
    percentageOfNodesToScore: 100
    profiles: [{schedulerName: {{ .Values.scheduler.name | quote }}}]
    extenders:
      - urlPrefix: {{ include "berth.scheme" . | lower }}://{{ .Release.Name }}.{{ .Release.Namespace }}.svc:8080/v1/kubernetes
        prioritizeVerb: best
        weight: 200 # one point from Berth outweighs all the built-in scores, which decide alone when it is down
        nodeCacheCapable: true
        ignorable: true
        httpTimeout: 500ms
        {{- if not .Values.allowUnauthenticated }}
        enableHTTPS: true
        tlsConfig: {caFile: /etc/berth/ca.crt, certFile: /etc/berth/client.crt, keyFile: /etc/berth/client.key}
        {{- end }}
---
{{ include "berth.budget" (list . "berth-scheduler" $name) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace }}, labels: {{ $labels }}}
spec:
  replicas: {{ .Values.scheduler.replicas }}
  strategy: {type: RollingUpdate}
  selector: {matchLabels: {{ $labels }}}
  template:
    metadata:
      labels: {{ $labels }}
      {{- $settings := list .Chart.Version .Values.scheduler.name .Values.allowUnauthenticated | toJson | sha256sum }}
      annotations: {{ merge (dict "berth/settings" $settings) .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "berth.pod" (list . "berth-scheduler") | nindent 6 }}
      containers:
        - name: kube-scheduler
          {{- $version := regexFind "^v[0-9]+[.][0-9]+[.][0-9]+" .Capabilities.KubeVersion.Version }}
          image: {{ .Values.scheduler.image | default (printf "%s:%s" .Values.scheduler.repository $version) | quote }}
          command: [kube-scheduler, --config=/etc/scheduler/scheduler.yaml]
          livenessProbe: {httpGet: {path: /healthz, port: 10259, scheme: HTTPS}, initialDelaySeconds: 15}
          readinessProbe: {httpGet: {path: /readyz, port: 10259, scheme: HTTPS}}
          resources: {{ toJson .Values.scheduler.resources }}
          securityContext: {{ include "berth.containerSecurity" . }}
          volumeMounts:
            - {name: config, mountPath: /etc/scheduler, readOnly: true}
            {{- if not .Values.allowUnauthenticated }}
            - {name: credentials, mountPath: /etc/berth, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        {{- if not .Values.allowUnauthenticated }}
        - name: credentials
          secret:
            {{- if .Values.credentials.certManager }}
            secretName: {{ .Release.Name }}-client
            items: [{key: ca.crt, path: ca.crt}, {key: tls.crt, path: client.crt}, {key: tls.key, path: client.key}]
            {{- else }}
            secretName: {{ include "berth.secret" . | quote }}
            items: [{key: ca.crt, path: ca.crt}, {key: client.crt, path: client.crt}, {key: client.key, path: client.key}]
            {{- end }}
        {{- end }}
{{- end }}
