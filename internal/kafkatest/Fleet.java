import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Runs many consumers in one JVM. Reads "start ID TOPIC PAUSE_MS KEY=VALUE..." and "stop ID",
 * and writes "ID PARTITION OFFSET" for each record, "ID disowned" when poll throws
 * UnknownMemberIdException, and "ID stopped" at the end.
 */
public class Fleet {
    public static void main(String[] args) throws Exception {
        Map<String, KafkaConsumer<byte[], byte[]>> consumers = new ConcurrentHashMap<>();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = in.readLine()) != null; ) {
            String[] words = line.split(" ");
            if (words[0].equals("stop")) {
                consumers.remove(words[1]).wakeup();
                continue;
            }
            Properties settings = new Properties();
            for (int i = 4; i < words.length; i++) {
                String[] setting = words[i].split("=", 2);
                settings.put(setting[0], setting[1]);
            }
            var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            consumers.put(words[1], consumer);
            boolean commitByHand = "false".equals(settings.get("enable.auto.commit"));
            new Thread(() -> consume(consumer, words[1], words[2], Long.parseLong(words[3]), commitByHand)).start();
        }
        Runtime.getRuntime().halt(0);
    }

    static void consume(KafkaConsumer<byte[], byte[]> consumer, String id, String topic, long pauseMs, boolean commitByHand) {
        try (consumer) {
            consumer.subscribe(List.of(topic));
            for (boolean uncommitted = false; ; ) {
                ConsumerRecords<byte[], byte[]> records = poll(consumer, id);
                StringBuilder lines = new StringBuilder();
                for (ConsumerRecord<byte[], byte[]> record : records) {
                    Thread.sleep(pauseMs);
                    lines.append(id + " " + record.partition() + " " + record.offset() + "\n");
                }
                System.out.print(lines);
                if (commitByHand && (uncommitted || !records.isEmpty())) {
                    uncommitted = !commit(consumer);
                }
            }
        } catch (WakeupException stopped) {
            // asked to stop
        } catch (Exception e) {
            e.printStackTrace();
        } finally {
            System.out.println(id + " stopped");
        }
    }

    /** An application that does not catch this exception ends with it. */
    static ConsumerRecords<byte[], byte[]> poll(KafkaConsumer<byte[], byte[]> consumer, String id) {
        try {
            return consumer.poll(Duration.ofMillis(500));
        } catch (UnknownMemberIdException removed) {
            System.out.println(id + " disowned");
            return ConsumerRecords.empty();
        }
    }

    /** A refused commit is no reason to stop: the next poll rejoins. */
    static boolean commit(KafkaConsumer<byte[], byte[]> consumer) {
        try {
            consumer.commitSync();
            return true;
        } catch (WakeupException | FencedInstanceIdException e) {
            throw e;
        } catch (KafkaException refused) {
            return false; // removed, or in mid-rebalance
        }
    }
}
