# The init container only reads. With it, even a deployment typed by hand
# cannot start a consumer before its topics are right.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: order-service
spec:
  selector:
    matchLabels: {app: order-service}
  template:
    metadata:
      labels: {app: order-service}
    spec:
      initContainers:
        - name: wait-for-topics
          image: topicguard
          args: [check, --owner, order, --skip, group, --wait, 5m]
          envFrom: [{configMapRef: {name: topicguard-env}}]
          volumeMounts: [{name: contract, mountPath: /contract}]
      containers:
        - name: app
          image: registry.example.com/order-service
      volumes:
        - {name: contract, configMap: {name: topicguard-contract}}
