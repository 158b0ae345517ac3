"""A self-hosted meeting recorder."""
