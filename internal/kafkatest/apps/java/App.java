import java.util.HashMap;
import java.util.Map;

/** What the Java applications share: their arguments, and the work on a record. */
record App(Map<String, String> args) {
    static App parse(String[] words) {
        Map<String, String> args = new HashMap<>();
        for (String word : words) {
            String[] pair = word.split("=", 2);
            args.put(pair[0], pair[1]);
        }
        return new App(args);
    }

    String get(String key) {
        return args.get(key);
    }

    void handle(int partition, long offset) {
        System.out.println(partition + " " + offset);
        try {
            Thread.sleep(Long.parseLong(get("pause-ms")));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
