# Copied from deploy/without-nfd/nodefeatures.yaml by scripts/render-manifests.
# Only for a cluster that has no Node Feature Discovery: it would replace NFD's own definition.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefeatures.nfd.k8s-sigs.io
spec:
  group: nfd.k8s-sigs.io
  scope: Namespaced
  names: {kind: NodeFeature, plural: nodefeatures, singular: nodefeature}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What was found on the node that the label nfd.node.kubernetes.io/node-name names.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                features:
                  description: Flags, attributes and instances, each by the name of its feature.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                labels:
                  description: The labels that the node is to get.
                  type: object
                  additionalProperties: {type: string}
