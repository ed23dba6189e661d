{{- if eq .Values.mode "scheduler" }}
{{- $prefix := printf "%s-%s" .Release.Namespace .Release.Name }}
# Berth only reads, unless it repacks.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: {{ $prefix }}}
rules:
  - {apiGroups: [""], resources: [nodes, pods, namespaces, persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices, resourceclaims, deviceclasses], verbs: [list, watch]}
  {{- if .Values.repack.enabled }}
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/eviction, events], verbs: [create]}
  {{- if .Values.repack.surge }}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, get, patch]}
  {{- end }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $prefix }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $prefix }}}
subjects: [{kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}]
{{- range $role := list "kube-scheduler" "volume-scheduler" }}
---
# The second scheduler has what the first has.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: {{ $prefix }}-{{ $role }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:{{ $role }}"}
subjects: [{kind: ServiceAccount, name: {{ $.Release.Name }}-scheduler, namespace: {{ $.Release.Namespace }}}]
{{- end }}
{{- $schedulerLease := printf "%s-scheduler" .Release.Name }}
{{- include "berth.leaseRole" (list . $schedulerLease $schedulerLease $schedulerLease true) }}
{{- if .Values.repack.enabled }}
{{- $lease := printf "%s-repack" .Release.Name }}
{{- include "berth.leaseRole" (list . $lease .Release.Name $lease true) }}
{{- end }}
{{- if .Values.routeNamespaces }}
{{- include "berth.leaseRole" (list . (printf "%s-route" .Release.Name) .Release.Name $schedulerLease false) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $prefix }}-scheduler, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: [{kind: ServiceAccount, name: {{ .Release.Name }}-scheduler, namespace: {{ .Release.Namespace }}}]
{{- end }}
