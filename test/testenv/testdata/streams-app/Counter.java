import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.Stores;

/** Counts records by key, and prints each count and each change of state. Its arguments are name=value pairs. */
public class Counter {
    public static void main(String[] args) throws InterruptedException {
        Properties settings = new Properties();
        settings.put("bootstrap.servers", System.getenv().getOrDefault("KAFKA_BOOTSTRAP_SERVERS", ""));
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.StringSerde.class);
        settings.put("commit.interval.ms", "100");
        settings.put("statestore.cache.max.bytes", "0");
        for (String arg : args) {
            String[] pair = arg.split("=", 2);
            settings.put(pair[0], pair[1]);
        }

        StreamsBuilder builder = new StreamsBuilder();
        KStream<String, String> input = builder.stream(settings.getProperty("input"));
        if (settings.containsKey("global")) {
            builder.globalTable(settings.getProperty("global"), Materialized.as(Stores.inMemoryKeyValueStore("global")));
        }
        if (settings.containsKey("store")) {
            input.groupByKey()
                .count(Materialized.as(Stores.inMemoryKeyValueStore(settings.getProperty("store"))))
                .toStream()
                .foreach((key, count) -> System.out.println("count " + key + " " + count));
        } else {
            input.foreach((key, value) -> System.out.println("read " + key));
        }

        CountDownLatch failed = new CountDownLatch(1);
        KafkaStreams streams = new KafkaStreams(builder.build(), settings);
        streams.setStateListener((now, before) -> {
            System.out.println("state " + now);
            if (now == KafkaStreams.State.ERROR) {
                failed.countDown();
            }
        });
        Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
        streams.start();
        // Like most apps, it ends with 0 when its threads have died.
        failed.await();
    }
}
