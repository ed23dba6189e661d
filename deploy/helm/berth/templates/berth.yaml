{{- if not (has .Values.mode (list "scheduler" "service")) }}{{ fail "mode must be scheduler or service" }}{{ end }}
{{- $watches := eq .Values.mode "scheduler" }}
{{- if and (not $watches) (or .Values.repack.enabled .Values.routeNamespaces) }}
{{- fail "repack and routeNamespaces need the mode scheduler" }}
{{- end }}
{{- $labels := include "berth.labels" (list . "berth") }}
{{- $secret := include "berth.secret" . }}
{{- $replicas := int (.Values.replicas | default (ternary 1 2 (and $watches (not (empty .Values.modelsClaim))))) }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
automountServiceAccountToken: {{ $watches }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}, labels: {{ $labels }}}
spec:
  selector: {{ $labels }}
  ports: [{name: api, port: 8080, targetPort: api}]
  {{- if $watches }}
  # The scheduler keeps to one replica, since each holds room for its own advice. The other has a watch ready.
  sessionAffinity: ClientIP
  {{- end }}
---
{{ include "berth.budget" (list . "berth" .Release.Name) }}
{{- with .Values.prices }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ $.Release.Name }}-prices, namespace: {{ $.Release.Namespace }}}
data: {prices.csv: {{ quote . }}}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}, labels: {{ $labels }}}
spec:
  replicas: {{ $replicas }}
  strategy: {type: {{ ternary "Recreate" "RollingUpdate" (and $watches (eq $replicas 1)) }}}
  selector: {matchLabels: {{ $labels }}}
  template:
    metadata:
      labels: {{ $labels }}
      annotations: {{ merge (dict "berth/settings" (sha256sum .Values.prices)) .Values.podAnnotations | toJson }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      {{- include "berth.pod" (list . "berth") | nindent 6 }}
      terminationGracePeriodSeconds: 70
      containers:
        - name: berth
          image: {{ .Values.image | quote }}
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=0.0.0.0:8080
            - --log-format=json
            - --drain-delay=5s
            {{- if $watches }}
            - --in-cluster
            {{- end }}
            {{- if .Values.allowUnauthenticated }}
            - --allow-unauthenticated
            {{- else }}
            - --tls-cert=/etc/berth/tls.crt
            - --tls-key=/etc/berth/tls.key
            - --client-ca=/etc/berth/ca.crt
            {{- if $secret }}
            - --token-file=/etc/berth/token
            {{- end }}
            {{- end }}
            {{- if .Values.modelsClaim }}
            - --models=/models
            - --admin-token-file=/etc/berth/admin-token
            {{- end }}
            {{- if .Values.prices }}
            - --prices=/etc/berth/prices.csv
            {{- end }}
            {{- if .Values.runsFull }}
            - --runs-full
            {{- end }}
            {{- if .Values.repack.enabled }}
            {{- include "berth.repackArgs" . | nindent 12 }}
            {{- end }}
            {{- if .Values.routeNamespaces }}
            - {{ printf "--admit-to-scheduler=%s" .Values.scheduler.name | quote }}
            - --scheduler-lease={{ .Release.Namespace }}/{{ .Release.Name }}-scheduler
            {{- end }}
            {{- range .Values.args }}
            - {{ . | quote }}
            {{- end }}
          ports: [{name: api, containerPort: 8080}]
          livenessProbe: {httpGet: {path: /healthz, port: api, scheme: {{ include "berth.scheme" . }}}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: api, scheme: {{ include "berth.scheme" . }}}, periodSeconds: 2}
          resources: {{ toJson .Values.resources }}
          securityContext: {{ include "berth.containerSecurity" . }}
          volumeMounts:
            - {name: files, mountPath: /etc/berth, readOnly: true}
            {{- if .Values.modelsClaim }}
            - {name: models, mountPath: /models}
            {{- end }}
      volumes:
        - name: files
          projected:
            sources:
              {{- if $secret }}
              - secret: {name: {{ $secret | quote }}}
              {{- end }}
              {{- if and .Values.credentials.certManager (not .Values.allowUnauthenticated) }}
              - secret: {name: {{ .Release.Name }}-server}
              {{- end }}
              {{- if .Values.prices }}
              - configMap: {name: {{ .Release.Name }}-prices}
              {{- end }}
        {{- if .Values.modelsClaim }}
        - {name: models, persistentVolumeClaim: {claimName: {{ .Values.modelsClaim | quote }}}}
        {{- end }}
{{- if .Values.allowUnauthenticated }}
{{- $peers := .Values.allowFrom }}
{{- if $watches }}
{{- $peers = append $peers (dict "podSelector" (dict "matchLabels" (include "berth.labels" (list . "berth-scheduler") | printf "of: %s" | fromYaml).of)) }}
{{- else if not $peers }}{{ fail "allowUnauthenticated needs allowFrom: the peers that may call Berth" }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
spec:
  podSelector: {matchLabels: {{ $labels }}}
  ingress: [{from: {{ toJson $peers }}}]
{{- end }}
