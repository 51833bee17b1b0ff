---
# Source: chart/templates/empty.yaml
---
apiVersion: v1
items: &all
- &pod {kind: Pod, metadata: &meta {name: a, on: !!str 1, 0x10: ~}}
- <<: [*pod, {data: 1.5}]
  text: |
    two
    lines
again: *all
kind: List
...
---
- kind: "Node"
