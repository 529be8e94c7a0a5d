# For .github/workflows/. The runner must reach the cluster, and have topicguard and kubectl on its PATH.
name: topics
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  TOPICGUARD_ENV: prod
  TOPICGUARD_BOOTSTRAP_SERVER: ${{ vars.KAFKA_BOOTSTRAP }}

jobs:
  plan:
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.fork == false
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: topicguard lint
      - run: topicguard plan

  deploy:
    if: github.event_name == 'push'
    runs-on: self-hosted
    concurrency: deploy
    steps:
      - uses: actions/checkout@v4
      # The command waits for its own rollout. Otherwise the old pods' groups would pass.
      - run: >-
          topicguard deploy --yes --report json=deploy.json --
          sh -c 'kubectl apply -k k8s && kubectl rollout status deployment/order-service --timeout 10m'
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: topicguard
          path: deploy.json
