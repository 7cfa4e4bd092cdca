import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;

/** A Kafka Streams topology without state. */
public class StreamsApp {
    public static void main(String[] args) {
        App app = App.parse(args);
        Properties settings = new Properties();
        settings.put("bootstrap.servers", app.get("bootstrap"));
        settings.put("application.id", app.get("group"));
        if (!app.get("instance").isEmpty()) {
            settings.put("group.instance.id", app.get("instance"));
        }

        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(app.get("topic"), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
            .process(() -> new ContextualProcessor<byte[], byte[], Void, Void>() {
                @Override
                public void process(Record<byte[], byte[]> record) {
                    context().recordMetadata().ifPresent(source -> app.handle(source.partition(), source.offset()));
                }
            });

        KafkaStreams streams = new KafkaStreams(builder.build(), settings);
        streams.setStateListener((state, before) -> {
            if (state == KafkaStreams.State.ERROR) {
                Runtime.getRuntime().halt(1);
            }
        });
        Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
        streams.start();
    }
}
