# The apps start only after a one-shot apply has proved their topics.
services:
  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"

  topics:
    build: ../..
    # --wait stands in for a health check on the broker.
    command: [apply, --yes, --wait, 5m, -b, "kafka:9092", -f, /contract/topicguard.yaml]
    volumes: ["./topicguard.yaml:/contract/topicguard.yaml:ro"]
    depends_on: [kafka]

  # Your app goes here.
  order-service:
    image: apache/kafka:4.4.0
    command: [/opt/kafka/bin/kafka-console-consumer.sh, --bootstrap-server, "kafka:9092", --topic, payment.completed, --group, order-service]
    depends_on:
      topics: {condition: service_completed_successfully}
