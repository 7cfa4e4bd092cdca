import java.nio.file.Path;
import java.time.Duration;
import java.util.Properties;
import java.util.UUID;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.EmitStrategy;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.Stores;
import org.apache.kafka.streams.state.WindowStore;

/** A Kafka Streams topology, with or without state. */
public class StreamsApp {
    public static void main(String[] args) {
        App.runAlone(args, StreamsApp::run);
    }

    static void run(App app) {
        Properties settings = app.settings();
        settings.put("application.id", app.get("group"));
        // Instances in one JVM cannot share the folder.
        settings.put("state.dir", Path.of(System.getProperty("java.io.tmpdir"), UUID.randomUUID().toString()).toString());

        StreamsBuilder builder = new StreamsBuilder();
        var handled = builder.stream(app.get("topic"), Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
            .process(() -> new ContextualProcessor<byte[], byte[], byte[], byte[]>() {
                @Override
                public void process(Record<byte[], byte[]> record) {
                    var source = context().recordMetadata().orElseThrow();
                    while (!app.handle(source.partition(), source.offset(), record.value()) && !app.stop().isDone()) {
                        // A processor cannot put a record back, so it tries again in place.
                    }
                    context().forward(record);
                }
            });
        if (app.transactional()) {
            settings.put("processing.guarantee", "exactly_once_v2");
            handled.to(app.get("output"), Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
        }
        String store = app.get("state");
        if (app.get("mode").equals("kip-1071")) {
            settings.put("group.protocol", "streams");
            store = store.isEmpty() ? "counts" : store;
        }
        if (store.equals("windows")) {
            emitClosedWindows(handled, app.get("output"));
        } else if (store.equals("counts")) {
            handled.groupBy((key, value) -> value, Grouped.with("values", Serdes.ByteArray(), Serdes.ByteArray()))
                .count(Materialized.as(Stores.inMemoryKeyValueStore("counts")));
        }

        try (KafkaStreams streams = new KafkaStreams(builder.build(), settings)) {
            streams.setStateListener((state, before) -> {
                if (state == KafkaStreams.State.ERROR) {
                    app.stop().completeExceptionally(new IllegalStateException("Kafka Streams gave up"));
                }
            });
            streams.start();
            app.stop().join();
        }
    }

    /** Kafka Streams notes in its commits' metadata which windows it has emitted. */
    static void emitClosedWindows(KStream<byte[], byte[]> records, String output) {
        records.groupByKey(Grouped.with(Serdes.ByteArray(), Serdes.ByteArray()))
            .windowedBy(TimeWindows.ofSizeWithNoGrace(Duration.ofMinutes(1)))
            .emitStrategy(EmitStrategy.onWindowClose())
            .count(Materialized.<byte[], Long, WindowStore<Bytes, byte[]>>as("windows")
                .withRetention(Duration.ofDays(1)))
            .toStream()
            .map((window, count) -> KeyValue.pair(window.key(), Long.toString(window.window().start())))
            .to(output, Produced.with(Serdes.ByteArray(), Serdes.String()));
    }
}
