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
              x-kubernetes-validations:
                - rule: >-
                    !(has(self.strict) && self.strict && has(self.taint) && has(self.taint.effect) &&
                    self.taint.effect == 'PreferNoSchedule')
                  message: a PreferNoSchedule taint cannot be strict
              properties:
                resources:
                  description: Extended resources, with wildcards.
                  type: array
                  minItems: 1
                  items: {type: string, pattern: '^[-A-Za-z0-9_.*?!\[\]]+/[-A-Za-z0-9_.*?!\[\]]+$'}
                nodeSelector:
                  description: A label selector.
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      maxProperties: 100
                      additionalProperties: &value {type: string, pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'}
                      x-kubernetes-validations:
                        - rule: self.all(key, key.matches('^([-a-z0-9.]+/)?[-A-Za-z0-9_.]+$'))
                          message: a key is not the name of a label
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        x-kubernetes-validations:
                          - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                            message: In and NotIn need at least one value, and the others take none
                        properties:
                          key: {type: string, pattern: '^([-a-z0-9.]+/)?[-A-Za-z0-9_.]+$'}
                          operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                          values: {type: array, items: *value}
                taint:
                  type: object
                  properties:
                    key: &key
                      type: string
                      maxLength: 317
                      pattern: '^(([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$'
                      x-kubernetes-validations:
                        - {rule: self.indexOf('/') <= 253, message: its domain is longer than 253 characters}
                    value: *value
                    valueFromLabel: *key
                    effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
                strict: {type: boolean}
                exemptNamespaces:
                  type: array
                  items: {type: string, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'}
                exemptDaemonSets:
                  description: Each as NAMESPACE/NAME.
                  type: array
                  items: {type: string, pattern: '^[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?/[-A-Za-z0-9.]+$'}
