apiVersion: batch/v1
kind: CronJob
metadata:
  name: topicguard-drill
spec:
  # Weekly. If you check state/overdue, set gates.every to 8d, so that it is not due while the drill runs.
  schedule: "0 3 * * 0"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          securityContext: {fsGroup: 65532}
          containers:
            - name: drill
              image: topicguard
              args: [drill, --history, /history, --memory, 512MiB]
              envFrom: [{configMapRef: {name: topicguard-env}}]
              env:
                - name: PREFERENCES_DB
                  valueFrom: {secretKeyRef: {name: preferences-db, key: url}}
              resources:
                limits: {memory: 640Mi}
              volumeMounts:
                - {name: contract, mountPath: /contract}
                - {name: history, mountPath: /history}
                - {name: spill, mountPath: /tmp}
          volumes:
            - {name: contract, configMap: {name: topicguard-contract}}
            - {name: history, persistentVolumeClaim: {claimName: topicguard-history}}
            - {name: spill, emptyDir: {}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: topicguard-history
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
