import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A poll loop in a share group. Each poll accepts the records of the last. */
public class ShareApp {
    public static void main(String[] args) {
        App.runAlone(args, ShareApp::run);
    }

    static void run(App app) {
        Properties settings = app.settings();
        settings.put("group.id", app.get("group"));
        try (var consumer = new KafkaShareConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            app.stop().thenRun(consumer::wakeup);
            consumer.subscribe(List.of(app.get("topic")));
            while (true) {
                consumer.poll(Duration.ofSeconds(1)).forEach(record -> app.handle(record.partition(), record.offset(), record.value()));
            }
        } catch (WakeupException stopped) {
            // asked to stop
        }
    }
}
