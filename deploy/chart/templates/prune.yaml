{{- /* After the release is deleted, not before: by then the replicas have lost their rights. */ -}}
{{- if .Values.prune.enabled }}
{{- $replicas := "app.kubernetes.io/name=stowage,app.kubernetes.io/component=controller" }}
{{- include "stowage.prune" (dict "root" . "name" "stowage-prune" "events" "post-delete" "keep" list "await" $replicas) }}
{{- end }}
