# Puts the recogniser on a GPU: add `-f deploy/compose/cuda.yml` after the main file.
services:
  recogniser:
    image: lastword:cuda
    build: {context: ., args: {VARIANT: cuda}}
    pull_policy: build
    environment:
      LASTWORD_WHISPER_DEVICE: cuda # So that a missing driver is an error, and not just slow.
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
