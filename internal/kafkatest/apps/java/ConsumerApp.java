import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A poll loop. */
public class ConsumerApp {
    public static void main(String[] args) {
        App.runAlone(args, ConsumerApp::run);
    }

    static void run(App app) {
        try (var consumer = new KafkaConsumer<>(settings(app), new ByteArrayDeserializer(), new ByteArrayDeserializer());
             var producer = app.transactional() ? producer(app) : null) {
            app.stop().thenRun(consumer::wakeup);
            if (app.get("mode").equals("assign")) {
                consumer.assign(consumer.partitionsFor(app.get("topic")).stream()
                    .map(info -> new TopicPartition(info.topic(), info.partition())).toList());
            } else {
                consumer.subscribe(List.of(app.get("topic")));
            }
            while (true) {
                var records = consumer.poll(Duration.ofSeconds(1));
                var done = handle(app, consumer, records);
                if (done.isEmpty()) {
                    continue;
                }
                if (app.transactional()) {
                    producer.beginTransaction();
                    records.forEach(record -> producer.send(new ProducerRecord<>(app.get("output"), record.value())));
                    producer.sendOffsetsToTransaction(done, consumer.groupMetadata());
                    producer.commitTransaction();
                } else if (app.get("commits").equals("manual")) {
                    consumer.commitSync(done);
                }
            }
        } catch (WakeupException stopped) {
            // asked to stop
        }
    }

    /** Returns how far each partition got. One whose record fails is wound back to that record. */
    static Map<TopicPartition, OffsetAndMetadata> handle(App app, KafkaConsumer<?, ?> consumer, ConsumerRecords<byte[], byte[]> records) {
        Map<TopicPartition, OffsetAndMetadata> done = new HashMap<>();
        for (var partition : records.partitions()) {
            for (var record : records.records(partition)) {
                if (!app.handle(record.partition(), record.offset(), record.value())) {
                    consumer.seek(partition, record.offset());
                    break;
                }
                done.put(partition, new OffsetAndMetadata(record.offset() + 1));
            }
        }
        return done;
    }

    static Properties settings(App app) {
        Properties settings = app.settings();
        settings.put("group.id", app.get("group"));
        if (!app.get("from-latest").equals("true")) {
            settings.put("auto.offset.reset", "earliest");
        }
        switch (app.get("mode")) {
            case "cooperative" -> settings.put("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
            case "kip-848" -> settings.put("group.protocol", "consumer");
        }
        if (!app.get("commits").isEmpty()) {
            settings.put("enable.auto.commit", "false");
        }
        if (app.transactional()) {
            settings.put("isolation.level", "read_committed");
        }
        return settings;
    }

    static KafkaProducer<byte[], byte[]> producer(App app) {
        Map<String, Object> settings = Map.of("bootstrap.servers", app.get("bootstrap"), "transactional.id", UUID.randomUUID().toString());
        var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        producer.initTransactions();
        return producer;
    }
}
