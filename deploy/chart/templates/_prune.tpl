{{/* A hook's Job with an account of its own, which Helm removes only once the Job has succeeded.
Takes `root`, `name`, `events`, the parts to `keep`, and a selector of the pods to `await`. */}}
{{- define "stowage.prune" -}}
{{- $values := .root.Values }}
{{- $namespace := .root.Release.Namespace }}
{{- $hook := dict "helm.sh/hook" .events "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name }}
  namespace: {{ quote $namespace }}
  annotations: {{ toJson $hook }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .name }}
  annotations: {{ toJson $hook }}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list]}
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  {{- if not (has "features" .keep) }}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  {{- end }}
  {{- if not (has "drains" .keep) }}
  - {apiGroups: [""], resources: [pods], verbs: [patch]}
  {{- end }}
  {{- if not (has "holds" .keep) }}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [list, patch]}
  {{- end }}
  {{- if not (has "dedications" .keep) }}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [list, delete]}
  - {apiGroups: [stowage.dev], resources: [machines], verbs: [list]}
  {{- end }}
  {{- if not (has "node-features" .keep) }}
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures], verbs: [list]}
  {{- end }}
  {{- if not (has "webhook" .keep) }}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], resourceNames: [stowage], verbs: [delete]}
  {{- end }}
---
{{ include "stowage.binding" (dict "name" .name "namespace" $namespace "annotations" $hook) }}
{{- if not (and (has "node-features" .keep) (has "lease" .keep)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .name }}
  namespace: {{ quote $namespace }}
  annotations: {{ toJson $hook }}
rules:
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures], verbs: [delete]}
  {{- if not (has "lease" .keep) }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ quote $values.scheduler.name }}], verbs: [delete]}
  {{- end }}
---
{{ include "stowage.binding" (dict "name" .name "namespace" $namespace "in" $namespace "annotations" $hook) }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .name }}
  namespace: {{ quote $namespace }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $hook | toJson }}
spec:
  backoffLimit: 4
  activeDeadlineSeconds: {{ int $values.prune.deadlineSeconds }}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stowage, app.kubernetes.io/component: prune}
    spec:
      serviceAccountName: {{ .name }}
      restartPolicy: Never
      {{- include "stowage.podBasics" .root | nindent 6 }}
      {{- include "stowage.fields" (pick $values.controller "priorityClassName" "nodeSelector") | nindent 6 }}
      # The taints that it is to lift may be on every node.
      tolerations: {{ append $values.controller.tolerations (dict "operator" "Exists" "effect" "NoSchedule") | toJson }}
      containers:
        - name: prune
          {{- include "stowage.containerBasics" .root | nindent 10 }}
          args:
            - prune
            - --namespace={{ $namespace }}
            - --scheduler-name={{ $values.scheduler.name }}
            - --wait-for={{ .await }}
            {{- with .keep }}
            - --keep={{ join "," . }}
            {{- end }}
          {{- include "stowage.fields" (pick $values.prune "resources") | nindent 10 }}
{{- end }}
