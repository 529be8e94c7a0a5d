apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [apply-job.yaml, order-apply-job.yaml, order-service.yaml, drill-cronjob.yaml]
images:
  # Build it from the Dockerfile, and push it to your own registry.
  - {name: topicguard, newName: registry.example.com/topicguard}
configMapGenerator:
  - name: topicguard-contract
    files: [topicguard.yaml]
  - name: topicguard-env
    literals:
      - TOPICGUARD_BOOTSTRAP_SERVER=kafka:9092
      - TOPICGUARD_FILE=/contract
