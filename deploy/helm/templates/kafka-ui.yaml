{{- define "lastword.kafkaUiSettings" -}}
AUTH_TYPE: LOGIN_FORM
SPRING_SECURITY_USER_NAME: admin
GITHUB_RELEASE_INFO_ENABLED: false
KAFKA_CLUSTERS_0_NAME: lastword
KAFKA_CLUSTERS_0_READONLY: true
KAFKA_CLUSTERS_0_SCHEMAREGISTRY: http://{{ include "lastword.name" . }}-gateway:8700/schema-registry
KAFKA_CLUSTERS_0_DEFAULTKEYSERDE: String
KAFKA_CLUSTERS_0_DEFAULTVALUESERDE: SchemaRegistry
{{- with .Values.kafka }}
KAFKA_CLUSTERS_0_BOOTSTRAPSERVERS: {{ quote .servers }}
KAFKA_CLUSTERS_0_PROPERTIES_SECURITY_PROTOCOL: {{ if .username }}SASL_{{ end }}{{ .tls | ternary "SSL" "PLAINTEXT" }}
{{- if .username }}
KAFKA_CLUSTERS_0_PROPERTIES_SASL_MECHANISM: {{ .saslMechanism }}
{{- end }}
{{- if .caSecret }}
KAFKA_CLUSTERS_0_PROPERTIES_SSL_TRUSTSTORE_TYPE: PEM
KAFKA_CLUSTERS_0_PROPERTIES_SSL_TRUSTSTORE_LOCATION: /etc/kafka-ca/ca.crt
{{- end }}
{{- end }}
{{- end -}}

{{- if .Values.kafkaUi.enabled }}
{{- $ui := list . "kafka-ui" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lastword.metadata" $ui | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "lastword.selector" $ui | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "lastword.selector" $ui | nindent 8 }}
    spec:
      {{- include "lastword.podSecurity" . | nindent 6 }}
      containers:
        - name: kafka-ui
          image: {{ quote .Values.kafkaUi.image }}
          envFrom:
            - secretRef: {name: {{ quote .Values.kafkaUi.existingSecret }}}
          env:
            {{- include "lastword.env" (include "lastword.kafkaUiSettings" . | fromYaml) | trim | nindent 12 }}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /actuator/health, port: http}
          resources: {{ toJson .Values.kafkaUi.resources }}
          {{- include "lastword.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.kafka.caSecret }}
            - {name: kafka-ca, mountPath: /etc/kafka-ca, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- with .Values.kafka.caSecret }}
        - {name: kafka-ca, secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "lastword.metadata" $ui | nindent 2 }}
spec:
  selector:
    {{- include "lastword.selector" $ui | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- end }}
