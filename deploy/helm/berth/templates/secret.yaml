# Made once, and kept over upgrades. Delete it and upgrade to get new credentials.
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}
data:
{{- with lookup "v1" "Secret" .Release.Namespace .Release.Name }}
  {{- toYaml .data | nindent 2 }}
{{- else }}
  {{- $ca := genCA "berth" 3650 }}
  {{- $service := printf "%s.%s.svc" .Release.Name .Release.Namespace }}
  {{- $server := genSignedCert $service (list "127.0.0.1") (list $service .Release.Name "localhost") 3650 $ca }}
  {{- $client := genSignedCert "kube-scheduler" nil nil 3650 $ca }}
  ca.crt: {{ $ca.Cert | b64enc }}
  tls.crt: {{ $server.Cert | b64enc }}
  tls.key: {{ $server.Key | b64enc }}
  client.crt: {{ $client.Cert | b64enc }}
  client.key: {{ $client.Key | b64enc }}
  token: {{ randAlphaNum 40 | b64enc }}
  admin-token: {{ randAlphaNum 40 | b64enc }}
{{- end }}
