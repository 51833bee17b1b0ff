# Copied from deploy/without-nfd/nodefeaturerules.yaml by scripts/render-manifests.
# Only for a cluster that has no Node Feature Discovery: it would replace NFD's own definition.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefeaturerules.nfd.k8s-sigs.io
spec:
  group: nfd.k8s-sigs.io
  scope: Cluster
  names: {kind: NodeFeatureRule, plural: nodefeaturerules, singular: nodefeaturerule, shortNames: [nfr]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: Turns features into labels and taints. Stowage checks the rules, and logs faults.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [rules]
              properties:
                rules:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
