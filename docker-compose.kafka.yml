# All of Lastword on one Docker host. Secrets and settings go in .env: see docs/deployment.md.
name: lastword

x-server: &server
  restart: unless-stopped
  logging: {driver: local} # The default one keeps every line for ever.

x-lastword: &lastword
  <<: *server
  image: lastword:cpu
  pull_policy: never # It is built here. An image of that name elsewhere is a stranger's.
  env_file: [{path: .env, required: false}]
  environment:
    LASTWORD_TOKEN: ${LASTWORD_TOKEN:?put it in .env}
    LASTWORD_PORT: 8700
    LASTWORD_KAFKA_SERVERS: &brokers kafka-1:9092,kafka-2:9092,kafka-3:9092
    LASTWORD_KAFKA_REPLICAS: 3
    LASTWORD_DATABASE_URL: postgresql://lastword@postgres:5432/lastword
    PGPASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    LASTWORD_S3_ENDPOINT_URL: http://s3:8333
    LASTWORD_S3_BUCKET: audio
    AWS_ACCESS_KEY_ID: lastword
    AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?put it in .env}
    AWS_DEFAULT_REGION: us-east-1
    LASTWORD_PYANNOTEAI_VIA_GATEWAY: "true" # Nobody outside can reach this S3 server.
  extra_hosts: ["host.docker.internal:host-gateway"] # For a model that the host serves.
  read_only: true
  tmpfs: [/tmp]
  volumes: [models:/cache]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-role: &role
  <<: *lastword
  depends_on:
    setup: {condition: service_completed_successfully}
  stop_grace_period: 60s
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8700/healthz')"]
    interval: 30s
    timeout: 10s
    start_period: 60s

x-kafka: &kafka
  <<: *server
  image: apache/kafka:4.3.2
  stop_grace_period: 60s

x-kafka-settings: &kafka-settings
  CLUSTER_ID: bGFzdHdvcmQtY29tcG9zZQ
  KAFKA_HEAP_OPTS: -Xms128m -Xmx512m
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka-1:9094,2@kafka-2:9094,3@kafka-3:9094
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_INTER_BROKER_LISTENER_NAME: BROKERS
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CLIENTS:PLAINTEXT,BROKERS:PLAINTEXT,CONTROLLER:PLAINTEXT
  KAFKA_LOG_DIRS: /var/lib/kafka/data
  KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
  KAFKA_MIN_INSYNC_REPLICAS: 2
  # One power cut stops all three, so only the disk makes an acknowledgement true.
  KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
  # A host may be off for longer than the default week, and must not then redo every job.
  KAFKA_OFFSETS_RETENTION_MINUTES: 525600
  KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 3
  KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 3
  KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
  KAFKA_LOG_CLEANER_DEDUPE_BUFFER_SIZE: 16777216

services:
  setup:
    <<: *lastword
    build: .
    pull_policy: build
    command: [setup, --create-bucket, --wait, "300"]
    depends_on: [kafka-1, kafka-2, kafka-3, postgres, s3]
    restart: "no"

  gateway:
    <<: *role
    command: [run, gateway]
    ports: ["127.0.0.1:8700:8700"]

  stream:
    <<: *role
    command: [run, stream, --health-port, "8700"]

  recogniser:
    <<: *role
    command: [run, worker, recogniser, --health-port, "8700"]

  captions:
    <<: *role
    command: [run, worker, captions, --health-port, "8700"]

  uploads:
    <<: *role
    command: [run, worker, uploads, --health-port, "8700"]

  speakers:
    <<: *role
    command: [run, worker, speakers, --health-port, "8700"]

  minutes:
    <<: *role
    command: [run, worker, minutes, --health-port, "8700"]

  housekeeping:
    <<: *role
    command: [run, worker, housekeeping, --health-port, "8700"]

  kafka-1:
    <<: *kafka
    environment:
      <<: *kafka-settings
      KAFKA_NODE_ID: 1
      KAFKA_LISTENERS: CLIENTS://kafka-1:9092,BROKERS://kafka-1:9093,CONTROLLER://kafka-1:9094
      KAFKA_ADVERTISED_LISTENERS: CLIENTS://kafka-1:9092,BROKERS://kafka-1:9093
    volumes: [kafka-1:/var/lib/kafka/data]

  kafka-2:
    <<: *kafka
    environment:
      <<: *kafka-settings
      KAFKA_NODE_ID: 2
      KAFKA_LISTENERS: CLIENTS://kafka-2:9092,BROKERS://kafka-2:9093,CONTROLLER://kafka-2:9094
      KAFKA_ADVERTISED_LISTENERS: CLIENTS://kafka-2:9092,BROKERS://kafka-2:9093
    volumes: [kafka-2:/var/lib/kafka/data]

  kafka-3:
    <<: *kafka
    environment:
      <<: *kafka-settings
      KAFKA_NODE_ID: 3
      KAFKA_LISTENERS: CLIENTS://kafka-3:9092,BROKERS://kafka-3:9093,CONTROLLER://kafka-3:9094
      KAFKA_ADVERTISED_LISTENERS: CLIENTS://kafka-3:9092,BROKERS://kafka-3:9093
    volumes: [kafka-3:/var/lib/kafka/data]

  kafka-ui:
    <<: *server
    image: kafbat/kafka-ui:v1.4.2
    environment:
      AUTH_TYPE: LOGIN_FORM
      SPRING_SECURITY_USER_NAME: admin
      SPRING_SECURITY_USER_PASSWORD: ${KAFKA_UI_PASSWORD:?put it in .env}
      GITHUB_RELEASE_INFO_ENABLED: "false"
      KAFKA_CLUSTERS_0_NAME: lastword
      KAFKA_CLUSTERS_0_BOOTSTRAPSERVERS: *brokers
      KAFKA_CLUSTERS_0_READONLY: "true" # Repairs belong to `lastword replay`.
      KAFKA_CLUSTERS_0_SCHEMAREGISTRY: http://gateway:8700/schema-registry
      KAFKA_CLUSTERS_0_DEFAULTKEYSERDE: String
      KAFKA_CLUSTERS_0_DEFAULTVALUESERDE: SchemaRegistry
    ports: ["127.0.0.1:8080:8080"]
    depends_on: [gateway]

  postgres:
    <<: *server
    image: postgres:17
    # An error's text can quote the value that caused it, so errors go only to the client.
    command:
      - postgres
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    environment:
      POSTGRES_USER: lastword
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    shm_size: 256m
    volumes: [postgres:/var/lib/postgresql/data]

  s3:
    <<: *server
    image: chrislusf/seaweedfs:4.18
    # It never syncs a write from S3, even under its own fsync rule. So the file system is told to.
    entrypoint: [sh, -c, 'chattr -R +S /data; exec /entrypoint.sh "$$@"', sh]
    command:
      - server
      - -dir=/data
      # Only the S3 port asks for a password, so the others stay inside the container.
      - -ip=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=128
      - -master.volumePreallocate=false
      - -volume.max=0
      - -volume.preStopSeconds=0
    environment:
      AWS_ACCESS_KEY_ID: lastword
      AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?put it in .env}
      # Deleted audio stays in a volume's file until that is compacted, by default at 30% garbage.
      WEED_MASTER_MAINTENANCE_SCRIPTS: volume.vacuum -garbageThreshold=0.000001
      WEED_MASTER_MAINTENANCE_SLEEP_MINUTES: 1 # The least: a fraction is read as 0.
    volumes: [audio:/data]

  ollama:
    <<: *server
    image: ollama/ollama
    profiles: [ollama]
    environment:
      OLLAMA_CONTEXT_LENGTH: 16384
    volumes: [ollama:/root/.ollama]

volumes:
  audio:
  kafka-1:
  kafka-2:
  kafka-3:
  models:
  ollama:
  postgres:
