import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Properties;
import java.util.Scanner;

/** Reads one hex-encoded file per line and prints what java.util.Properties makes of it. */
public class Dump {
    public static void main(String[] args) throws Exception {
        StringBuilder out = new StringBuilder();
        for (Scanner in = new Scanner(System.in); in.hasNextLine(); out.append('\n')) {
            Properties properties = new Properties();
            try {
                properties.load(new ByteArrayInputStream(HexFormat.of().parseHex(in.nextLine())));
                properties.forEach((key, value) -> out.append(hex(key) + "=" + hex(value) + " "));
            } catch (IllegalArgumentException malformed) {
                out.append("malformed");
            }
        }
        System.out.print(out);
    }

    /** Half a surrogate pair becomes U+FFFD, as it does in Go. */
    static String hex(Object text) {
        int[] points = text.toString().codePoints().map(c -> c >= 0xd800 && c <= 0xdfff ? 0xfffd : c).toArray();
        return HexFormat.of().formatHex(new String(points, 0, points.length).getBytes(StandardCharsets.UTF_8));
    }
}
