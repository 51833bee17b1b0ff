# Asks for one GPU more than the pool's limit allows.
apiVersion: apps/v1
kind: Deployment
metadata: {name: recommender, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: recommender}}
  template:
    metadata: {labels: {app: recommender}}
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
        - name: model
          image: example.com/recommender:1
          resources:
            requests: {cpu: "3", memory: 12Gi}
            limits: {nvidia.com/gpu: 1}
