# Scrapes the local stack. For a cluster, list the gateways as this job's targets.
global:
  scrape_interval: 30s
  scrape_timeout: 25s # A scrape takes seconds to find that a service is away.
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: lastword
    authorization:
      credentials_file: token # A file that holds LASTWORD_METRICS_TOKEN.
    static_configs:
      - targets: ["127.0.0.1:8700"]
