# docs/deployment.md has an example. Required: image.repository, existingSecret, kafka.servers and
# s3.bucket.

image:
  repository: "" # Where you pushed the Dockerfile's images.
  tag: "" # By default, the chart's appVersion.
  cudaTag: "" # By default, the tag followed by -cuda.
  pullPolicy: IfNotPresent
  pullSecrets: []

# Each of its keys becomes a variable in every role. It needs LASTWORD_TOKEN, of 16 characters or
# more, and LASTWORD_DATABASE_URL, and is the place for every other password and key.
existingSecret: ""

# An existing account, for S3 through workload identity.
serviceAccountName: ""

kafka:
  servers: ""
  prefix: ""
  partitions: 12 # Fixed at the first install. No role has use for more replicas than this.
  replicas: 3
  tls: true
  username: "" # Its password is LASTWORD_KAFKA_PASSWORD in the Secret.
  saslMechanism: SCRAM-SHA-512
  caSecret: "" # An existing Secret with ca.crt, if the system's authorities will not do.
  clientSecret: "" # An existing Secret with tls.crt and tls.key, if Kafka wants a certificate.

s3:
  bucket: ""
  prefix: ""
  endpointUrl: ""
  region: ""

# Any other variable of docs/configuration.md that is not a secret.
settings: {}

# A role also takes settings, nodeSelector, tolerations, affinity and podAnnotations of its own.
roles:
  gateway:
    replicas: 2
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  stream:
    replicas: 2
    resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
  recogniser:
    replicas: 1
    gpu: false
    resources: {requests: {cpu: 4, memory: 2Gi}, limits: {memory: 8Gi}}
    settings:
      LASTWORD_WHISPER_THREADS: 4 # Or it starts one for each of the node's cores.
  captions:
    replicas: 1
    resources: {requests: {cpu: 1, memory: 1Gi}, limits: {memory: 4Gi}}
  speakers:
    replicas: 1
    gpu: false # Of use to the pipeline engine only.
    resources: {requests: {cpu: 1, memory: 512Mi}, limits: {memory: 6Gi}}
  uploads:
    replicas: 1
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  minutes:
    replicas: 1
    resources: {requests: {cpu: 50m, memory: 256Mi}, limits: {memory: 1Gi}}
  housekeeping:
    replicas: 2
    resources: {requests: {cpu: 50m, memory: 256Mi}, limits: {memory: 1Gi}}

setup:
  resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}

# Where the roles with `gpu: true` go.
gpu:
  resource: nvidia.com/gpu
  runtimeClassName: ""
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}

# With neither a claim nor a class, each new pod downloads and converts its models again. User 10001
# must be able to write to it, which Kubernetes does not arrange for most shared file systems.
modelCache:
  existingClaim: ""
  storageClassName: "" # One that offers ReadWriteMany, and file locks.
  size: 20Gi

terminationGracePeriodSeconds: 60

# More files for every pod, such as PostgreSQL's authority.
extraVolumes: []
extraVolumeMounts: []

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: "" # Required, since browsers offer a microphone only over HTTPS.
  annotations:
    # Sockets last as long as a meeting, and the gateway has its own limit on uploads.
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    # Or audio and words would be written to the controller's disk, and sign-in links to its log.
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/enable-access-log: "false"

# Read-only, and with no Ingress: reach it with `kubectl port-forward`.
kafkaUi:
  enabled: false
  image: kafbat/kafka-ui:v1.4.2
  # It needs SPRING_SECURITY_USER_PASSWORD, for the user admin. With SASL it also needs
  # KAFKA_CLUSTERS_0_PROPERTIES_SASL_JAAS_CONFIG.
  existingSecret: ""
  resources: {requests: {cpu: 100m, memory: 512Mi}, limits: {memory: 1Gi}}
