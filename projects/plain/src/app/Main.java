package app;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;

/**
 * Answers each line on stdin with one line of JSON: who is answering, and the current value. After
 * "ask" or "twice" the line names a class, and the answer has its value.
 */
public final class Main {
    /** New for each start, so that a restart shows even if the PID is the same. */
    private static final String NONCE = UUID.randomUUID().toString();

    /** Not final, so that a reloader which rebuilds objects can replace it, and be seen to. */
    private static Service service = new Service();

    private Main() {}

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var output = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        var instances = new Instances();
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            List<String> words = List.of(line.split(" "));
            String answer = switch (words.get(0)) {
                case "ask", "twice" -> instances.value(words.get(1), line.startsWith("twice"));
                default -> service.call();
            };
            output.println("{\"pid\":\"" + ProcessHandle.current().pid() + "\",\"nonce\":\"" + NONCE + "\"," + answer + "}");
        }
    }
}
