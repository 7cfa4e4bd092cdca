import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;

/**
 * Runs applications as threads. It reads "NAME ARGUMENTS" to start one and "NAME" to stop it,
 * puts NAME before each line that the application writes, and writes "NAME exited" after the last.
 */
public class Host {
    public static void main(String[] args) {
        Map<String, App> apps = new HashMap<>();
        for (Scanner in = new Scanner(System.in); in.hasNextLine(); ) {
            String[] line = in.nextLine().split(" ", 2);
            if (line.length == 1) {
                apps.get(line[0]).stop().complete(null);
                continue;
            }
            App app = App.parse(line[0] + " ", line[1].split(" "));
            apps.put(line[0], app);
            new Thread(() -> run(app), app.get("group")).start();
        }
    }

    static void run(App app) {
        try {
            switch (app.get("library")) {
                case "streams" -> StreamsApp.run(app);
                case "java-share" -> ShareApp.run(app);
                default -> ConsumerApp.run(app);
            }
        } finally {
            System.out.println(app.prefix() + "exited");
        }
    }
}
