kind: InstanceType
metadata: {name: m}
spec:
  capacity: {cpu: 4, memory: 16Gi, pods: 9, nvidia.com/gpu: 1}
  offerings: [{zone: a, capacityType: on-demand, price: 0.2}, {zone: b, capacityType: spot, price: 0.1}]
---
kind: NodePool
metadata: {name: p}
spec:
  weight: 10
  limits: {cpu: 99}
  template: {spec: {taints: [{key: t, effect: NoSchedule}], requirements: [{key: k, operator: Gt, values: ["4"]}]}}
---
kind: StatefulSet
metadata: {name: s}
spec:
  replicas: 3
  selector: &s {matchLabels: {app: s}}
  template: &t
    metadata: {labels: {app: s}}
    spec:
      priority: 5
      tolerations: [{operator: Exists}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: *s}]
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: *s}]}}
      containers: [{ports: [{hostPort: 80}], resources: {requests: {cpu: 1500m, memory: 1e9}}}]
---
kind: DaemonSet
metadata: {name: d}
spec: {template: {spec: {containers: [{resources: {limits: {cpu: 0.1}}}]}}}
