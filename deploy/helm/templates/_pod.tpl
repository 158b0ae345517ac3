{{/*
The pod of a role or of the set-up job. It takes root, name, role (its values), args and, for a
role, serves. Settings stand in the pod itself, because the job runs before the chart's other
objects exist, and so that a change to them restarts the roles.
*/}}
{{- define "lastword.pod" -}}
{{- $values := .root.Values }}
{{- $gpu := .role.gpu | default false | ternary $values.gpu dict }}
{{- $tag := $values.image.tag | default .root.Chart.AppVersion }}
{{- $env := include "lastword.settings" .root | fromYaml }}
{{- $resources := deepCopy .role.resources }}
{{- if $gpu }}
{{- $tag = $values.image.cudaTag | default (print $tag "-cuda") }}
{{- $_ := set $env "LASTWORD_WHISPER_DEVICE" "cuda" }}
{{- $resources = mergeOverwrite (dict "limits" (dict $gpu.resource 1)) $resources }}
{{- end }}
{{- $env = mergeOverwrite $env $values.settings (.role.settings | default dict) }}
{{- $claim := "" }}
{{- if has .name (list "recogniser" "captions" "speakers") }}
{{- $ours := and $values.modelCache.storageClassName (print (include "lastword.name" .root) "-models") }}
{{- $claim = $values.modelCache.existingClaim | default $ours }}
{{- end -}}
metadata:
  labels:
    {{- include "lastword.selector" (list .root .name) | nindent 4 }}
  {{- with .role.podAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- include "lastword.podSecurity" .root | nindent 2 }}
  restartPolicy: {{ .serves | ternary "Always" "Never" }}
  terminationGracePeriodSeconds: {{ $values.terminationGracePeriodSeconds }}
  {{- with $values.serviceAccountName }}
  serviceAccountName: {{ quote . }}
  {{- end }}
  {{- with $gpu.runtimeClassName }}
  runtimeClassName: {{ quote . }}
  {{- end }}
  {{- with mergeOverwrite dict ($gpu.nodeSelector | default dict) (.role.nodeSelector | default dict) }}
  nodeSelector: {{ toJson . }}
  {{- end }}
  {{- with concat ($gpu.tolerations | default list) (.role.tolerations | default list) }}
  tolerations: {{ toJson . }}
  {{- end }}
  {{- with .role.affinity }}
  affinity: {{ toJson . }}
  {{- end }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "lastword.selector" (list .root .name) | nindent 10 }}
  containers:
    - name: {{ .name }}
      image: {{ printf "%s:%s" (required "Set image.repository." $values.image.repository) $tag | quote }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      args: {{ toJson .args }}
      envFrom:
        - secretRef: {name: {{ required "Set existingSecret." $values.existingSecret | quote }}}
      env:
        {{- include "lastword.env" $env | trim | nindent 8 }}
      resources: {{ toJson $resources }}
      {{- include "lastword.containerSecurity" . | nindent 6 }}
      {{- if .serves }}
      ports:
        - {name: http, containerPort: 8700}
      {{- /* Never /readyz: recording needs no worker, so a missing one must not close the door. */}}
      {{- $probe := dict "httpGet" (dict "path" "/healthz" "port" "http") "timeoutSeconds" 5 }}
      startupProbe: {{ merge (dict "periodSeconds" 2 "failureThreshold" 90) $probe | toJson }}
      readinessProbe: {{ toJson $probe }}
      livenessProbe: {{ merge (dict "failureThreshold" 6) $probe | toJson }}
      {{- end }}
      {{- if eq .name "gateway" }}
      lifecycle:
        preStop: # The Service goes on sending requests for a moment.
          exec: {command: [sleep, "5"]}
      {{- end }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        - {name: cache, mountPath: /cache}
        {{- if $values.kafka.caSecret }}
        - {name: kafka-ca, mountPath: /etc/kafka-ca, readOnly: true}
        {{- end }}
        {{- if $values.kafka.clientSecret }}
        - {name: kafka-client, mountPath: /etc/kafka-client, readOnly: true}
        {{- end }}
        {{- range $values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
  volumes:
    - {name: tmp, emptyDir: {}}
    - name: cache
      {{- if $claim }}
      persistentVolumeClaim: {claimName: {{ quote $claim }}}
      {{- else }}
      emptyDir: {}
      {{- end }}
    {{- with $values.kafka.caSecret }}
    - {name: kafka-ca, secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}}
    {{- end }}
    {{- with $values.kafka.clientSecret }}
    - {name: kafka-client, secret: {secretName: {{ quote . }}}}
    {{- end }}
    {{- range $values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
{{- end -}}
