{{- $kind := "CustomResourceDefinition" }}
{{- /* Deleting a definition deletes its objects, so ours outlive the release. */ -}}
{{- if .Values.definitions.stowage }}
{{- range $path, $_ := .Files.Glob "definitions/crds/*.yaml" }}
{{- $definition := $.Files.Get $path | fromYaml }}
{{- $found := lookup $definition.apiVersion $kind "" $definition.metadata.name }}
{{- $owner := dig "metadata" "annotations" dict $found }}
{{- if or (not $found) (and (eq (get $owner "meta.helm.sh/release-name") $.Release.Name) (eq (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace)) }}
{{- $_ := set $definition.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ toYaml $definition }}
{{- end }}
{{- end }}
{{- end }}

{{- /* A stand-in for another project's is a hook, and so no part of the release: if the real one
takes its place, no upgrade or rollback puts it back. `helm template` can look nothing up, but may be
told the cluster's API versions. */ -}}
{{- range $project := list "karpenter" "nfd" }}
{{- if get $.Values.definitions $project }}
{{- range $path, $_ := $.Files.Glob (printf "definitions/without-%s/*.yaml" $project) }}
{{- $definition := $.Files.Get $path | fromYaml }}
{{- $spec := $definition.spec }}
{{- $served := printf "%s/%s/%s" $spec.group (first $spec.versions).name $spec.names.kind }}
{{- if not (or ($.Capabilities.APIVersions.Has $served) (lookup $definition.apiVersion $kind "" $definition.metadata.name)) }}
{{- $_ := set $definition.metadata "annotations" (dict "helm.sh/hook" "pre-install,pre-upgrade" "helm.sh/resource-policy" "keep") }}
---
{{ toYaml $definition }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
