import org.apache.kafka.tools.consumer.group.ConsumerGroupCommand;

/** Runs the Java tool's --list for each pair of server and properties file, in one JVM. */
public class ListGroups {
    public static void main(String[] args) {
        for (int i = 0; i < args.length; i += 2) {
            System.out.println("== " + args[i + 1]);
            try {
                ConsumerGroupCommand.main(new String[] {
                    "--bootstrap-server", args[i], "--command-config", args[i + 1], "--list", "--timeout", "60000"});
            } catch (RuntimeException failure) {
                failure.printStackTrace(System.out);
            }
        }
        System.exit(0);
    }
}
