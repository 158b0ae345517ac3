"""The worker loop, and one module for each job."""
