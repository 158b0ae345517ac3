{{/* Short enough to take any role's name after it. */}}
{{- define "lastword.name" -}}
{{- $name := contains "lastword" .Release.Name | ternary .Release.Name (print .Release.Name "-lastword") -}}
{{- $name | trunc 48 | trimSuffix "-" -}}
{{- end -}}

{{/* These two take a list: the root, and the component's name. */}}
{{- define "lastword.selector" -}}
app.kubernetes.io/name: lastword
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "lastword.metadata" -}}
name: {{ include "lastword.name" (first .) }}-{{ last . }}
labels:
  {{- include "lastword.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end -}}

{{- define "lastword.podSecurity" -}}
automountServiceAccountToken: false
{{- /* A Service named lastword would otherwise set LASTWORD_PORT. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- end -}}

{{- define "lastword.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{/* A map as a container's env. Numbers go through JSON, which does not write 4e+09. */}}
{{- define "lastword.env" -}}
{{- range $name, $value := . }}
{{- if ne (toString $value) "" }}
- name: {{ $name }}
  value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "lastword.settings" -}}
{{- with .Values.kafka }}
LASTWORD_KAFKA_SERVERS: {{ required "Set kafka.servers." .servers | quote }}
LASTWORD_KAFKA_PREFIX: {{ quote .prefix }}
LASTWORD_KAFKA_PARTITIONS: {{ .partitions }}
LASTWORD_KAFKA_REPLICAS: {{ .replicas }}
LASTWORD_KAFKA_TLS: {{ .tls }}
LASTWORD_KAFKA_USERNAME: {{ quote .username }}
LASTWORD_KAFKA_SASL_MECHANISM: {{ .saslMechanism }}
{{- if .caSecret }}
LASTWORD_KAFKA_CA_FILE: /etc/kafka-ca/ca.crt
{{- end }}
{{- if .clientSecret }}
LASTWORD_KAFKA_CERT_FILE: /etc/kafka-client/tls.crt
LASTWORD_KAFKA_KEY_FILE: /etc/kafka-client/tls.key
{{- end }}
{{- end }}
{{- with .Values.s3 }}
LASTWORD_S3_BUCKET: {{ required "Set s3.bucket: pods share no folder for the audio." .bucket | quote }}
LASTWORD_S3_PREFIX: {{ quote .prefix }}
LASTWORD_S3_ENDPOINT_URL: {{ quote .endpointUrl }}
AWS_DEFAULT_REGION: {{ quote .region }}
{{- end }}
{{- if .Values.ingress.enabled }}
LASTWORD_PUBLIC_URL: https://{{ .Values.ingress.host }}
{{- end }}
{{- end -}}
