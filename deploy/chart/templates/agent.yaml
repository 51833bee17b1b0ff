{{- if .Values.agent.enabled }}
{{- $agent := .Values.agent }}
{{- $namespace := .Release.Namespace -}}
apiVersion: v1
kind: ServiceAccount
metadata: {name: stowage-agent, namespace: {{ quote $namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: stowage-agent, namespace: {{ quote $namespace }}}
rules:
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures], verbs: [get, create, update]}
---
{{ include "stowage.binding" (dict "name" "stowage-agent" "namespace" $namespace "in" $namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stowage-agent}
rules:
  # Only to learn the Node's uid. Without it, a NodeFeature outlives its Node.
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
---
{{ include "stowage.binding" (dict "name" "stowage-agent" "namespace" $namespace) }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: stowage-agent, namespace: {{ quote $namespace }}}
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
      {{- include "stowage.podBasics" . | nindent 6 }}
      {{- include "stowage.fields" (pick $agent "priorityClassName" "nodeSelector" "tolerations") | nindent 6 }}
      containers:
        - name: agent
          {{- include "stowage.containerBasics" . | nindent 10 }}
          command: [/usr/bin/stowage-discover]
          args: {{ concat (list "--publish" "--root=/host") $agent.extraArgs | toJson }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          {{- include "stowage.fields" (pick $agent "resources") | nindent 10 }}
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
{{- end }}
