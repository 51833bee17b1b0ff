# `stowage prune`, once the replicas have ended.
# Rendered from deploy/chart by scripts/render-manifests.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stowage-prune
  namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stowage-prune
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list]}
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [list, patch]}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [list, delete]}
  - {apiGroups: [stowage.dev], resources: [machines], verbs: [list]}
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures], verbs: [list]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], resourceNames: [stowage], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stowage-prune
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stowage-prune}
subjects: [{kind: ServiceAccount, name: stowage-prune, namespace: "kube-system"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stowage-prune
  namespace: "kube-system"
rules:
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures], verbs: [delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: ["stowage"], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: stowage-prune
  namespace: "kube-system"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stowage-prune}
subjects: [{kind: ServiceAccount, name: stowage-prune, namespace: "kube-system"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: stowage-prune
  namespace: "kube-system"
spec:
  backoffLimit: 4
  activeDeadlineSeconds: 600
  template:
    metadata:
      labels: {app.kubernetes.io/name: stowage, app.kubernetes.io/component: prune}
    spec:
      serviceAccountName: stowage-prune
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      nodeSelector:
        kubernetes.io/os: linux
      # The taints that it is to lift may be on every node.
      tolerations: [{"effect":"NoSchedule","operator":"Exists"}]
      containers:
        - name: prune
          image: "stowage:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          args:
            - prune
            - --namespace=kube-system
            - --scheduler-name=stowage
            - --wait-for=app.kubernetes.io/name=stowage,app.kubernetes.io/component=controller
          resources:
            requests:
              cpu: 10m
              memory: 64Mi
