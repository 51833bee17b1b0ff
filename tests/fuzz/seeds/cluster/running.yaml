- kind: InstanceType
  metadata: {name: m}
  spec: {capacity: &size {cpu: 4, memory: 16Gi, pods: 9}, offerings: [{zone: a, capacityType: on-demand, price: 0.2}]}
- kind: NodePool
  metadata: {name: p}
  spec:
    template: {spec: {expireAfter: 720h}}
    disruption: {consolidateAfter: 30s, budgets: [{nodes: 50%, schedule: "0 0 * * *", duration: 8h}]}
- &node
  kind: Node
  metadata: {name: n1, labels: &l {node.kubernetes.io/instance-type: m, karpenter.sh/nodepool: p, topology.kubernetes.io/zone: a}}
  status: {allocatable: *size}
- {<<: *node, metadata: {name: n2, labels: *l, creationTimestamp: "2025-12-20T00:00:00Z"}}
- kind: Pod
  metadata: &m {name: a, labels: {app: w}, ownerReferences: [{kind: ReplicaSet, name: w, controller: true}]}
  spec: &s {nodeName: n1, containers: [{resources: {requests: {cpu: 1, memory: 1Gi}}}]}
- {kind: Pod, metadata: {<<: *m, name: b}, spec: {<<: *s, nodeName: n2, volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]}}
- {kind: PersistentVolumeClaim, metadata: {name: c}, spec: {volumeName: v}}
- {kind: PersistentVolume, metadata: {name: v}, spec: {}}
- {kind: PodDisruptionBudget, metadata: {name: w}, spec: {minAvailable: 1, selector: {matchLabels: {app: w}}}}
- {kind: Job, metadata: {name: j}, spec: {parallelism: 2, template: {spec: {<<: *s, nodeName: ""}}}}
