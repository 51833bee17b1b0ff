apiVersion: v2
name: stowage
description: Decides where Kubernetes pods run and which machines exist to run them
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.28.0-0"
keywords: [scheduler, autoscaler, karpenter, gpu]
