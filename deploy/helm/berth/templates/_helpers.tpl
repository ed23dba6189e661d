{{- define "berth.labels" -}}
{app.kubernetes.io/name: {{ index . 1 }}, app.kubernetes.io/instance: {{ (index . 0).Release.Name | quote }}}
{{- end }}

{{- define "berth.containerSecurity" -}}
{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
{{- end }}

{{- define "berth.scheme" -}}
{{ ternary "HTTP" "HTTPS" .Values.allowUnauthenticated }}
{{- end }}

{{/* What the pods of both Deployments have in common. It takes the chart and the name of one. */}}
{{- define "berth.pod" -}}
{{- $values := (index . 0).Values -}}
securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
imagePullSecrets: {{ toJson $values.imagePullSecrets }}
priorityClassName: {{ $values.priorityClassName | quote }}
tolerations: {{ toJson $values.tolerations }}
nodeSelector: {{ toJson $values.nodeSelector }}
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {{ include "berth.labels" . }}}}
{{- end }}

{{/* A disruption budget. It takes the chart, the name in the labels, and the name of the object. */}}
{{- define "berth.budget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ index . 2 }}, namespace: {{ (index . 0).Release.Namespace }}}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector: {matchLabels: {{ include "berth.labels" . }}}
{{- end }}

{{/* The Secret that has the tokens and, unless cert-manager issues them, the certificates. It may be empty. */}}
{{- define "berth.secret" -}}
{{- $generates := not (or .Values.credentials.certManager .Values.allowUnauthenticated) -}}
{{ .Values.credentials.existingSecret | default (ternary .Release.Name "" (or $generates (not (empty .Values.modelsClaim)))) }}
{{- end }}

{{/* The flags of repacking. */}}
{{- define "berth.repackArgs" -}}
{{- $repack := .Values.repack -}}
- --repack
- --repack-lease={{ .Release.Namespace }}/{{ .Release.Name }}-repack
{{- range $flag, $value := dict "repack-every" $repack.every "min-node-age" $repack.minNodeAge "max-draining-nodes" $repack.maxDrainingNodes "move-cost-hours" $repack.moveCostHours "headroom" $repack.headroom "allow" (join "," $repack.allow) }}
{{- if not (has (toString $value) (list "" "<nil>")) }}
- {{ printf "--%s=%v" $flag $value | quote }}
{{- end }}
{{- end }}
{{- range $repack.windows }}
- {{ printf "--repack-window=%s" . | quote }}
{{- end }}
{{- if $repack.surge }}
- --surge
{{- end }}
{{- end }}

{{/* Rights to one Lease. It takes the chart, the names of the Role, the account and the Lease, and whether that may be held. */}}
{{- define "berth.leaseRole" }}
{{- $namespace := (index . 0).Release.Namespace }}
{{- $role := index . 1 }}
{{- $account := index . 2 }}
{{- $lease := index . 3 }}
{{- $holds := index . 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $role }}, namespace: {{ $namespace }}}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $lease }}], verbs: [get{{ if $holds }}, update{{ end }}]}
  {{- if $holds }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $role }}-lease, namespace: {{ $namespace }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $role }}}
subjects: [{kind: ServiceAccount, name: {{ $account }}, namespace: {{ $namespace }}}]
{{- end }}
