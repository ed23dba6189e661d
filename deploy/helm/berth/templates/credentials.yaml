{{- $name := .Release.Name }}
{{- $namespace := .Release.Namespace }}
{{- $service := printf "%s.%s.svc" $name $namespace }}
{{- $certManager := and .Values.credentials.certManager (not .Values.allowUnauthenticated) }}
{{- $authority := b64enc .Values.credentials.caCertificate }}
{{- if and $certManager .Values.modelsClaim (not .Values.credentials.existingSecret) }}
{{- fail "with certManager, modelsClaim needs credentials.existingSecret, for the tokens" }}
{{- end }}

{{- if and (include "berth.secret" .) (not .Values.credentials.existingSecret) }}
{{- $data := (lookup "v1" "Secret" $namespace $name).data }}
{{- if not $data }}
{{- $ca := genCA "berth" 3650 }}
{{- $server := genSignedCert $service (list "127.0.0.1") (list $service $name "localhost") 3650 $ca }}
{{- $client := genSignedCert "kube-scheduler" nil nil 3650 $ca }}
{{- $data = dict "ca.crt" $ca.Cert "tls.crt" $server.Cert "tls.key" $server.Key "client.crt" $client.Cert "client.key" $client.Key "token" (randAlphaNum 40) "admin-token" (randAlphaNum 40) }}
{{- range $key, $text := $data }}{{ $_ := set $data $key (b64enc $text) }}{{ end }}
{{- end }}
{{- $authority = get $data "ca.crt" }}
---
# Made once, and kept over upgrades. Delete it and upgrade to get new credentials.
apiVersion: v1
kind: Secret
metadata: {name: {{ $name }}, namespace: {{ $namespace }}}
data: {{- toYaml $data | nindent 2 }}
{{- end }}

{{- if $certManager }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: {{ $name }}-root, namespace: {{ $namespace }}}
spec: {selfSigned: {}}
---
# An authority of the release's own, since every certificate that it signs may call Berth.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: {{ $name }}-ca, namespace: {{ $namespace }}}
spec:
  isCA: true
  commonName: berth
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  secretName: {{ $name }}-ca
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: {{ $name }}-ca, namespace: {{ $namespace }}}
spec: {ca: {secretName: {{ $name }}-ca}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: {{ $name }}-server, namespace: {{ $namespace }}}
spec:
  dnsNames: [{{ $service }}, {{ $name }}, localhost]
  usages: [digital signature, key encipherment, server auth]
  secretName: {{ $name }}-server
  issuerRef: {name: {{ $name }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: {{ $name }}-client, namespace: {{ $namespace }}}
spec:
  commonName: kube-scheduler
  duration: 43800h # the scheduler reads it only when it starts
  usages: [digital signature, key encipherment, client auth]
  secretName: {{ $name }}-client
  issuerRef: {name: {{ $name }}-ca}
{{- end }}

{{- if .Values.routeNamespaces }}
{{- if .Values.allowUnauthenticated }}{{ fail "routeNamespaces needs HTTPS, which allowUnauthenticated turns off" }}{{ end }}
{{- if not (or $certManager $authority) }}{{ fail "routeNamespaces needs credentials.caCertificate" }}{{ end }}
---
# The webhook is here since it needs the authority that was made above.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ $namespace }}-{{ $name }}
  {{- if $certManager }}
  annotations: {cert-manager.io/inject-ca-from: {{ $namespace }}/{{ $name }}-server}
  {{- end }}
webhooks:
  - name: scheduler.{{ $service }}
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 2
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ $namespace }}, port: 8080, path: /v1/kubernetes/admit}
      {{- if not $certManager }}
      caBundle: {{ $authority }}
      {{- end }}
    rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]
    namespaceSelector:
      matchLabels: {berth/schedule: "true"}
      # Berth's own pods must never wait for it.
      matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, {{ $namespace | quote }}]}]
{{- end }}
