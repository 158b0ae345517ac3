{{- with .Values.modelCache }}
{{- if and .storageClassName (not .existingClaim) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "lastword.metadata" (list $ "models") | nindent 2 }}
spec:
  accessModes: [ReadWriteMany]
  storageClassName: {{ quote .storageClassName }}
  resources:
    requests: {storage: {{ quote .size }}}
{{- end }}
{{- end }}
