apiVersion: v2
name: lastword
description: A meeting recorder that never loses the last word and never keeps the audio
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
