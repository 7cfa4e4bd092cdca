import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;

import org.apache.kafka.common.utils.internals.Exit;
import org.apache.kafka.tools.consumer.group.ConsumerGroupCommand;

/**
 * Runs the tool once per input line, which holds the arguments in hex, each ended by a comma.
 * Answers "status,stdout,stderr", the streams in hex.
 */
public class Driver {
    private static final HexFormat HEX = HexFormat.of();

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private String answer;

    public static void main(String[] ignored) throws Exception {
        PrintStream answers = System.out;
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            String[] words = line.split(",", -1);
            answers.println(new Driver().run(Arrays.stream(words, 0, words.length - 1)
                .map(word -> new String(HEX.parseHex(word), StandardCharsets.UTF_8)).toArray(String[]::new)));
            answers.flush();
        }
    }

    private String run(String[] args) {
        System.setOut(new PrintStream(out, true, StandardCharsets.UTF_8));
        System.setErr(new PrintStream(err, true, StandardCharsets.UTF_8));
        Exit.setExitProcedure((status, message) -> {
            end(status);
            throw new Error("exit");
        });
        try {
            ConsumerGroupCommand.main(args);
            end(0);
        } catch (Throwable uncaught) {
            uncaught.printStackTrace();
            end(1);
        }
        return answer;
    }

    // Only the first end counts: the tool catches what stands for an exit, and prints on.
    private void end(int status) {
        if (answer == null) {
            answer = status + "," + HEX.formatHex(out.toByteArray()) + "," + HEX.formatHex(err.toByteArray());
        }
    }
}
