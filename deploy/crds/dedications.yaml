apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: dedications.stowage.dev
spec:
  group: stowage.dev
  scope: Cluster
  names: {kind: Dedication, plural: dedications, singular: dedication, categories: [stowage]}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Resources, type: string, jsonPath: .spec.resources}
        - {name: Strict, type: boolean, jsonPath: .spec.strict}
      schema:
        openAPIV3Schema:
          description: Keeps the nodes that offer some resources for the pods that ask for them.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [resources]
              properties:
                resources:
                  description: Extended resources, with wildcards.
                  type: array
                  minItems: 1
                  items: {type: string, pattern: /}
                nodeSelector:
                  description: A label selector.
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties: {type: string}
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string}
                          operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                          values: {type: array, items: {type: string}}
                taint:
                  type: object
                  properties:
                    key: {type: string}
                    value: {type: string}
                    valueFromLabel: {type: string}
                    effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
                strict: {type: boolean}
                exemptNamespaces: {type: array, items: {type: string}}
                exemptDaemonSets:
                  description: Each as NAMESPACE/NAME.
                  type: array
                  items: {type: string, pattern: /}
