# A small cluster after a busy spell: four large nodes, and little left on them.
apiVersion: v1
kind: List
items:
  - &node
    apiVersion: v1
    kind: Node
    metadata:
      name: node-a1
      labels: &labels
        kubernetes.io/hostname: node-a1
        kubernetes.io/arch: amd64
        topology.kubernetes.io/zone: us-east-1a
        node.kubernetes.io/instance-type: m5.2xlarge
        karpenter.sh/nodepool: general
    status:
      capacity: {cpu: "8", memory: 30310Mi, pods: "58"}
      allocatable: {cpu: 7910m, memory: 29317Mi, pods: "58"}
  - <<: *node
    metadata: {name: node-a2, labels: {<<: *labels, kubernetes.io/hostname: node-a2}}
  - <<: *node
    metadata: {name: node-a3, labels: {<<: *labels, kubernetes.io/hostname: node-a3}}
  - <<: *node
    metadata:
      name: node-b1
      labels: {<<: *labels, kubernetes.io/hostname: node-b1, topology.kubernetes.io/zone: us-east-1b}

  - apiVersion: v1
    kind: Pod
    metadata:
      name: db-0
      namespace: shop
      labels: {app: db}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, controller: true}]
    spec:
      nodeName: node-a1
      containers: [{name: db, image: example.com/db:1, resources: {requests: {cpu: "2", memory: 8Gi}}}]
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: db, namespace: shop}
    spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}

  - apiVersion: v1
    kind: Pod
    metadata: &web
      name: web-1
      namespace: shop
      labels: {app: web}
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]
    spec: &web-spec
      nodeName: node-a2
      containers: [{name: web, image: example.com/web:1, resources: {requests: {cpu: "3", memory: 4Gi}}}]
  - {apiVersion: v1, kind: Pod, metadata: {<<: *web, name: web-2}, spec: {<<: *web-spec, nodeName: node-b1}}
