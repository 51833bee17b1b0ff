# Stands in for Karpenter's definition, and refuses the claims that a 1.x release on AWS refuses.
# v1beta1 is as the 0.x releases had it, and is served only where a test says so.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodeclaims.karpenter.sh
spec:
  group: karpenter.sh
  scope: Cluster
  names: {kind: NodeClaim, plural: nodeclaims}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            status: &open {type: object, x-kubernetes-preserve-unknown-fields: true}
            spec:
              type: object
              required: [nodeClassRef, requirements]
              x-kubernetes-validations: [{rule: oldSelf == self, message: the spec cannot change}]
              properties:
                expireAfter: {type: string, default: 720h, pattern: '^(Never|(\d+[hms])+)$'}
                terminationGracePeriod: {type: string, pattern: '^(\d+[hms])+$'}
                nodeClassRef:
                  type: object
                  required: [group, kind, name]
                  properties:
                    group: {type: string, pattern: '^[^/]+$'}
                    kind: {type: string, minLength: 1}
                    name: {type: string, minLength: 1}
                resources: &resources
                  type: object
                  properties:
                    requests:
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        pattern: '^[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$'
                taints: &taints
                  type: array
                  items:
                    type: object
                    required: [key, effect]
                    properties:
                      key:
                        type: string
                        pattern: &name '^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[[:alnum:]]([-.\w]*[[:alnum:]])?$'
                      # So it may be absent, but not empty.
                      value: {type: string, pattern: *name}
                      effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
                startupTaints: *taints
                requirements: &requirements
                  type: array
                  maxItems: 100
                  items:
                    type: object
                    required: [key, operator]
                    x-kubernetes-validations:
                      - message: In needs a value, and no fewer than minValues
                        rule: >-
                          self.operator != 'In' ||
                          size(self.values) >= (has(self.minValues) ? self.minValues : 1)
                      - message: a comparison needs one number that is not negative
                        rule: >-
                          !(self.operator in ['Gt', 'Gte', 'Lt', 'Lte']) ||
                          size(self.values) == 1 && int(self.values[0]) >= 0
                    properties:
                      operator:
                        type: string
                        enum: [In, NotIn, Exists, DoesNotExist, Gt, Gte, Lt, Lte]
                      values: {type: array, items: {type: string, maxLength: 63}}
                      minValues: {type: integer, minimum: 1, maximum: 50}
                      key:
                        type: string
                        maxLength: 316
                        pattern: *name
                        x-kubernetes-validations:
                          - message: the hostname cannot be required
                            rule: self != 'kubernetes.io/hostname'
                          - message: only two keys of karpenter.sh can be required
                            rule: >-
                              !self.matches('^[^/]*karpenter[.]sh(/|$)') ||
                              self.matches('^karpenter[.]sh/(nodepool|capacity-type)$')
                          - message: the provider does not know this key of karpenter.k8s.aws
                            rule: >-
                              !self.matches('^[^/]*karpenter[.]k8s[.]aws(/|$)') ||
                              self.matches('/(ec2nodeclass|(capacity-reservation|placement-group)-.+)$') ||
                              self.matches('/instance-(category|family|generation|size|tenancy)$') ||
                              self.matches('/instance-(hypervisor|memory|local-nvme|.+-bandwidth)$') ||
                              self.matches('/instance-(cpu|cpu-.+|gpu-.+|accelerator-.+)$')
    - name: v1beta1
      served: false
      storage: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            status: *open
            spec:
              type: object
              required: [nodeClassRef, requirements]
              properties:
                kubelet: *open
                nodeClassRef:
                  type: object
                  required: [name]
                  properties: {apiVersion: {type: string}, kind: {type: string}, name: {type: string}}
                resources: *resources
                taints: *taints
                startupTaints: *taints
                requirements: *requirements
