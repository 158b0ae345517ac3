"""`/metrics`, for Prometheus. It describes the whole installation, so one gateway's is enough."""
