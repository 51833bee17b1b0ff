{{- if include "stowage.servesWebhook" . -}}
apiVersion: v1
kind: Service
metadata: {name: stowage-webhook, namespace: {{ quote .Release.Namespace }}}
spec:
  selector:
    {{- include "stowage.selector" . | nindent 4 }}
  ports: [{name: https, port: {{ int .Values.webhook.servicePort }}, targetPort: webhook}]
---
# The replicas fill it in. They need no right to create one, so none can bring it back once it is gone.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: stowage}
{{- if not .Values.webhook.existingSecret }}
---
# The replicas keep their certificate here.
apiVersion: v1
kind: Secret
metadata: {name: stowage-webhook, namespace: {{ quote .Release.Namespace }}}
{{- end }}
{{- end }}
