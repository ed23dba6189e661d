{{- if not (has .Values.mode (list "scheduler" "service")) }}{{ fail "mode must be scheduler or service" }}{{ end }}
{{- $watches := eq .Values.mode "scheduler" }}
{{- $labels := include "berth.labels" (list . "berth") }}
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
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}, labels: {{ $labels }}}
spec:
  replicas: {{ ternary 1 .Values.replicas $watches }}
  strategy: {type: {{ ternary "Recreate" "RollingUpdate" $watches }}}
  selector: {matchLabels: {{ $labels }}}
  template:
    metadata: {labels: {{ $labels }}}
    spec:
      serviceAccountName: {{ .Release.Name }}
      securityContext: {{ include "berth.podSecurity" . }}
      terminationGracePeriodSeconds: 40
      containers:
        - name: berth
          image: {{ .Values.image | quote }}
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=0.0.0.0:8080
            - --log-format=json
            - {{ ternary "--in-cluster" "--drain-delay=5s" $watches }}
            {{- if .Values.allowUnauthenticated }}
            - --allow-unauthenticated
            {{- else }}
            - --tls-cert=/etc/berth/tls.crt
            - --tls-key=/etc/berth/tls.key
            - --client-ca=/etc/berth/ca.crt
            - --token-file=/etc/berth/token
            {{- end }}
            {{- if .Values.modelsClaim }}
            - --models=/models
            - --admin-token-file=/etc/berth/admin-token
            {{- end }}
            {{- if .Values.runsFull }}
            - --runs-full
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
            - {name: credentials, mountPath: /etc/berth, readOnly: true}
            {{- if .Values.modelsClaim }}
            - {name: models, mountPath: /models}
            {{- end }}
      volumes:
        - {name: credentials, secret: {secretName: {{ .Release.Name }}}}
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
