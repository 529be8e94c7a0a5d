package shop;

import java.time.Duration;

import org.apache.kafka.clients.admin.NewTopic;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.TopicBuilder;
import org.springframework.stereotype.Component;

/** A service that declares its topics as beans, and listens to one of them. */
@SpringBootApplication
public class Shop {
    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args);
    }

    @Configuration
    @ConditionalOnBooleanProperty("shop.owner")
    static class Topics {
        @Value("${shop.prefix}")
        String prefix;

        @Value("${shop.replicas}")
        int replicas;

        @Bean
        NewTopic orders(@Value("${shop.retention}") Duration retention) {
            return business("orders", retention);
        }

        @Bean
        NewTopic payments() {
            return business("payments", Duration.ofDays(7));
        }

        @Bean
        NewTopic customers() {
            return TopicBuilder.name(prefix + "customers").partitions(6).replicas(replicas).compact().build();
        }

        private NewTopic business(String name, Duration retention) {
            return TopicBuilder.name(prefix + name).partitions(3).replicas(replicas)
                    .config("retention.ms", Long.toString(retention.toMillis()))
                    .config("retention.bytes", "8388608")
                    .config("segment.bytes", "4194304")
                    .build();
        }
    }

    @Component
    @ConditionalOnBooleanProperty("shop.consumer")
    static class Billing {
        @KafkaListener(groupId = "${shop.prefix}billing", topics = "${shop.prefix}orders")
        void bill(String order) {
        }
    }
}
