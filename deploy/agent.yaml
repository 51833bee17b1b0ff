# `stowage-discover --publish` on every Linux node.
# Rendered from deploy/chart by scripts/render-manifests.
apiVersion: v1
kind: ServiceAccount
metadata: {name: stowage-agent, namespace: "kube-system"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stowage-agent}
rules:
  # Only to learn the Node's uid. Without it, a NodeFeature outlives its Node.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stowage-agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stowage-agent}
subjects: [{kind: ServiceAccount, name: stowage-agent, namespace: "kube-system"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: stowage-agent, namespace: "kube-system"}
rules:
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: stowage-agent
  namespace: "kube-system"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stowage-agent}
subjects: [{kind: ServiceAccount, name: stowage-agent, namespace: "kube-system"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: stowage-agent, namespace: "kube-system"}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: stowage-agent}
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stowage-agent}
    spec:
      serviceAccountName: stowage-agent
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      tolerations:
      - operator: Exists
      containers:
        - name: agent
          image: "stowage:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          command: [/usr/bin/stowage-discover]
          args: ["--publish","--root=/host"]
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 5m
              memory: 24Mi
          volumeMounts:
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: proc, mountPath: /host/proc, readOnly: true}
            - {name: boot, mountPath: /host/boot, readOnly: true}
            - {name: lib, mountPath: /host/lib, readOnly: true}
            - {name: usr-lib, mountPath: /host/usr/lib, readOnly: true}
            - {name: os-release, mountPath: /host/etc/os-release, readOnly: true}
            - name: features
              mountPath: /host/etc/kubernetes/node-feature-discovery/features.d
              readOnly: true
      volumes:
        - {name: sys, hostPath: {path: /sys}}
        - {name: proc, hostPath: {path: /proc}}
        - {name: boot, hostPath: {path: /boot}}
        - {name: lib, hostPath: {path: /lib}}
        - {name: usr-lib, hostPath: {path: /usr/lib}}
        - {name: os-release, hostPath: {path: /etc/os-release, type: File}}
        - name: features
          hostPath: {path: /etc/kubernetes/node-feature-discovery/features.d, type: DirectoryOrCreate}
