{{- range $name, $role := .Values.roles }}
{{- $args := list "run" "worker" $name "--health-port" "8700" }}
{{- if eq $name "gateway" }}
{{- $args = list "run" $name }}
{{- else if eq $name "stream" }}
{{- $args = without $args "worker" }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lastword.metadata" (list $ $name) | nindent 2 }}
spec:
  replicas: {{ $role.replicas }}
  strategy:
    {{- if $role.gpu }}
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1} # There may be no spare GPU to start on.
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "lastword.selector" (list $ $name) | nindent 6 }}
  template:
    {{- include "lastword.pod" (dict "root" $ "name" $name "role" $role "args" $args "serves" true) | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "lastword.metadata" (list $ $name) | nindent 2 }}
spec:
  maxUnavailable: 1 # So a lone worker never blocks a node's drain. Its jobs wait.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "lastword.selector" (list $ $name) | nindent 6 }}
{{- end }}
