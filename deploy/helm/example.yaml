# A team's installation, with every optional part. Copy it, and keep what you need.
image: {repository: registry.example.com/lastword}
existingSecret: lastword

kafka:
  servers: kafka-1.example.com:9093,kafka-2.example.com:9093,kafka-3.example.com:9093
  username: lastword
  caSecret: kafka-ca

s3: {bucket: lastword-audio, region: eu-west-1}

settings:
  LASTWORD_OIDC_ISSUER: https://id.example.com
  LASTWORD_OIDC_CLIENT_ID: lastword
  LASTWORD_OIDC_ALLOW: "@example.com"
  LASTWORD_MAX_UPLOAD_BYTES: 2000000000

roles:
  recogniser: {replicas: 2, gpu: true}

gpu:
  nodeSelector: {nvidia.com/gpu.present: "true"}

modelCache: {storageClassName: shared-files}

ingress: {enabled: true, className: nginx, host: meet.example.com, tlsSecret: meet-tls}

kafkaUi: {enabled: true, existingSecret: kafka-ui}
