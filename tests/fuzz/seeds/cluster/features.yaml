apiVersion: v1
kind: Node
metadata:
  name: g
  labels: {feature.node.kubernetes.io/old: "true", nvidia.com/gpu.product: T4}
  annotations:
    nfd.node.kubernetes.io/feature-labels: old
    stowage.dev/dedicated-taints: "nvidia.com/gpu=L4:NoSchedule"
spec:
  taints: [{key: nvidia.com/gpu, value: L4, effect: NoSchedule}]
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "10", nvidia.com/gpu: "1"}
---
apiVersion: v1
kind: Node
metadata: {name: c}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "10"}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeature
metadata:
  name: g
  namespace: nfd
  labels: {nfd.node.kubernetes.io/node-name: g}
spec:
  labels: {direct: "true"}
  features:
    flags:
      cpu.cpuid: {elements: {AVX: {}, AVX512F: {}}}
    attributes:
      kernel.version: {elements: {major: "6", full: 6.8.0-31-generic}}
    instances:
      pci.device:
        elements:
          - attributes: {vendor: 10de, class: "0302"}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: rules}
spec:
  rules:
    - name: cards
      labelsTemplate: |
        {{ range $i, $d := .pci.device -}}
        card-{{ $i }}={{ printf "%s-%s" $d.vendor (index . "class") | substr 0 9 | lower }}
        {{ end }}{{/* a comment */}}
        {{ if gt (len .cpu.cpuid) 1 }}avx={{ (first .cpu.cpuid).Name | trim }}{{ else }}avx=one{{ end }}
      varsTemplate: "{{ with last .pci.device }}vendor={{ or .vendor `none` }}{{ end }}"
      matchFeatures:
        - feature: pci.device
          matchExpressions:
            vendor: {op: In, value: [10de]}
        - feature: cpu.cpuid
          matchName: {op: InRegexp, value: ["^AVX"]}
    - name: kernel
      annotations: {note: recent}
      extendedResources: {example.com/major: "@kernel.version.major"}
      taints: [{key: example.com/recent, value: "true", effect: PreferNoSchedule}]
      matchAny:
        - matchFeatures:
            - feature: kernel.version
              matchExpressions:
                full: {op: GeLe, value: ["6.1", "7"], type: version}
            - feature: rule.matched
              matchExpressions:
                vendor: {op: Exists}
---
apiVersion: stowage.dev/v1
kind: Dedication
metadata: {name: gpus}
spec:
  resources: ["nvidia.com/*"]
  nodeSelector:
    matchLabels: {feature.node.kubernetes.io/direct: "true"}
  taint: {valueFromLabel: nvidia.com/gpu.product, effect: NoSchedule}
  strict: true
  exemptNamespaces: [monitoring]
  exemptDaemonSets: [kube-system/net]
---
apiVersion: v1
kind: Pod
metadata: {name: train}
spec:
  containers: [{name: c, resources: {limits: {nvidia.com/gpu: "1"}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web
  ownerReferences: [{kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: g
  containers: [{name: c, resources: {requests: {cpu: "1"}}}]
