# Every new node pays for these first.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: log-shipper, namespace: monitoring}
spec:
  selector: {matchLabels: {app: log-shipper}}
  template:
    metadata: {labels: {app: log-shipper}}
    spec:
      tolerations: [{operator: Exists}]
      containers:
        - name: shipper
          image: example.com/log-shipper:1
          resources: {requests: {cpu: 100m, memory: 200Mi}}
