import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A poll loop that leaves committing to the client. */
public class ConsumerApp {
    public static void main(String[] args) {
        App app = App.parse(args);
        Properties settings = new Properties();
        settings.put("bootstrap.servers", app.get("bootstrap"));
        settings.put("group.id", app.get("group"));
        settings.put("auto.offset.reset", "earliest");
        if (!app.get("instance").isEmpty()) {
            settings.put("group.instance.id", app.get("instance"));
        }
        switch (app.get("mode")) {
            case "cooperative" -> settings.put("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
            case "kip-848" -> settings.put("group.protocol", "consumer");
        }

        var closed = new CompletableFuture<Void>();
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                consumer.wakeup();
                closed.join();
            }));
            consumer.subscribe(List.of(app.get("topic")));
            while (true) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    app.handle(record.partition(), record.offset());
                }
            }
        } catch (WakeupException stopped) {
            // asked to stop
        } finally {
            closed.complete(null);
        }
    }
}
