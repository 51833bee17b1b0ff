- &node
  kind: Node
  metadata: {name: n1, labels: {kubernetes.io/hostname: n1, rack: "1"}}
  status: {allocatable: {cpu: 2, memory: 4Gi, pods: 9}}
- {<<: *node, metadata: {name: n2}, spec: {taints: [{key: t, effect: PreferNoSchedule}]}}
- {kind: InstanceType, metadata: {name: m}, spec: {capacity: {pods: 9}, offerings: [{zone: a, capacityType: spot, price: 1}]}}
- {kind: PriorityClass, metadata: {name: high}, value: 1000}
- {kind: StorageClass, metadata: {name: disk}, provisioner: csi, volumeBindingMode: WaitForFirstConsumer}
- {kind: CSINode, metadata: {name: n1}, spec: {drivers: [{name: csi, allocatable: {count: 1}}]}}
- {kind: PodGroup, metadata: {name: g}, spec: {minMember: 2}}
- {kind: Pod, metadata: {name: low}, spec: {nodeName: n1, containers: &c [{resources: {requests: {cpu: 2}}}]}}
- kind: Job
  metadata: {name: gang}
  spec: {parallelism: 2, template: {metadata: {labels: {scheduling.x-k8s.io/pod-group: g}}, spec: {containers: [{}]}}}
- kind: StatefulSet
  metadata: {name: s}
  spec:
    replicas: 2
    volumeClaimTemplates: [{metadata: {name: v}, spec: {storageClassName: disk, resources: {requests: {storage: 1Gi}}}}]
    template:
      spec:
        priorityClassName: high
        containers: *c
        affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: rack, operator: Lt, values: ["2"]}]}}]}}
