# Runs before each deployment. The annotations make it a hook under Argo CD.
# With plain kubectl, delete the last run's Job first: a Job cannot be changed.
apiVersion: batch/v1
kind: Job
metadata:
  name: topicguard-apply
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
          # This Job has the whole contract. For one service's Job, see order-apply-job.yaml.
          args: [apply, --yes, --wait, 5m]
          envFrom: [{configMapRef: {name: topicguard-env}}]
          volumeMounts: [{name: contract, mountPath: /contract}]
      volumes:
        - {name: contract, configMap: {name: topicguard-contract}}
