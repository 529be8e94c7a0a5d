# For a team that deploys by itself. Its copy of the contract
# may be old, so --owned-only keeps it from changing the topics that it only reads.
apiVersion: batch/v1
kind: Job
metadata:
  name: order-apply
  annotations:
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
spec:
  backoffLimit: 2
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: apply
          image: topicguard
          args: [apply, --yes, --owner, order, --owned-only, --wait, 5m]
          envFrom: [{configMapRef: {name: topicguard-env}}]
          volumeMounts: [{name: contract, mountPath: /contract}]
      volumes:
        - {name: contract, configMap: {name: topicguard-contract}}
