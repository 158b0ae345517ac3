apiVersion: batch/v1
kind: Job
metadata:
  {{- include "lastword.metadata" (list . "setup") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 1
  template:
    {{- $args := list "setup" "--wait" "60" }}
    {{- include "lastword.pod" (dict "root" . "name" "setup" "role" .Values.setup "args" $args "serves" false) | nindent 4 }}
