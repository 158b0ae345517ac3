"""PostgreSQL, the object store and Kafka's clients."""
