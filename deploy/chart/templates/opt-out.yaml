{{- /* A part that is switched off loses its rights, so the controller cannot take its marks off.
The Job waits for the replicas that ran with other parts, which might put them back. */ -}}
{{- if .Values.prune.enabled }}
{{- $marks := include "stowage.marks" . }}
{{- $keep := append (without (splitList "." $marks) "none") "webhook" }}
{{- if .Values.agent.enabled }}{{ $keep = append $keep "node-features" }}{{ end }}
{{- $replicas := print "app.kubernetes.io/name=stowage,app.kubernetes.io/component=controller,stowage.dev/marks!=" $marks }}
{{- include "stowage.prune" (dict "root" . "name" "stowage-opt-out" "events" "post-upgrade,post-rollback" "keep" $keep "await" $replicas) }}
{{- end }}
