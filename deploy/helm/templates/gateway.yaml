apiVersion: v1
kind: Service
metadata:
  {{- include "lastword.metadata" (list . "gateway") | nindent 2 }}
spec:
  selector:
    {{- include "lastword.selector" (list . "gateway") | nindent 4 }}
  ports:
    - {name: http, port: 8700, targetPort: http}
{{- if .Values.ingress.enabled }}
{{- with .Values.ingress }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "lastword.metadata" (list $ "gateway") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "lastword.name" $ }}-gateway, port: {name: http}}
{{- end }}
{{- end }}
