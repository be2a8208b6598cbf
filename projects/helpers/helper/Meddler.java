package helper;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Stands in front of a real agent and changes its replies, so that an MCP server meets what no sound
 * agent gives on request. It takes the agent's port file, and writes MODE.port for each mode.
 */
public final class Meddler {
    private interface Work {
        void run() throws IOException, InterruptedException;
    }

    private static final List<String> MODES =
            List.of("noisy", "running", "other-session", "other-token", "other-owner", "hangs-up", "held");
    private static final String NOISE =
            "{\"level\":\"WARN\",\"message\":\"of no concern\",\"timestamp\":\"2026-01-01T00:00:00Z\",\"novel\":[1]}";

    private Meddler() {}

    public static void main(String[] args) throws IOException {
        String portFile = Files.readString(Path.of(args[0]));
        int agent = Integer.parseInt(portFile.lines().findFirst().orElseThrow());
        InetAddress loopback = InetAddress.getByName("127.0.0.1");
        for (String mode : MODES) {
            var listener = new ServerSocket(0, 50, loopback);
            Files.writeString(Path.of(mode + ".port"), portFile.replaceFirst("\\d+", Integer.toString(listener.getLocalPort())));
            beside(() -> {
                while (true) {
                    Socket client = listener.accept();
                    beside(() -> relay(mode, client, new Socket(loopback, agent)));
                }
            });
        }
        System.out.println("ready");
        System.in.readAllBytes();
    }

    private static void relay(String mode, Socket client, Socket agent) throws IOException, InterruptedException {
        client.setTcpNoDelay(true);
        agent.setTcpNoDelay(true);
        beside(() -> {
            try (agent) {
                BufferedReader commands = lines(client.getInputStream());
                for (String line = commands.readLine(); line != null; line = commands.readLine()) {
                    System.out.println("command " + line.split(" ")[0]);
                    agent.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
                }
            }
        });
        try (client) {
            var output = new PrintStream(client.getOutputStream(), true, StandardCharsets.UTF_8);
            BufferedReader events = lines(agent.getInputStream());
            var replies = new AtomicInteger();
            for (String line = events.readLine(); line != null; line = events.readLine()) {
                // The greeting and DOCTOR stay as they are, so that the server gets as far as its question.
                boolean isReply = line.matches(".*\"(VERIFY_RESULT|BUILD_ACK|RELOAD_STATE) .*");
                output.print((isReply ? change(mode, line, replies.getAndIncrement()) : line) + "\r\n");
                if (isReply && List.of("other-token", "other-owner", "hangs-up").contains(mode)) {
                    return;
                }
            }
        }
    }

    private static String change(String mode, String reply, int earlier) throws InterruptedException {
        return switch (mode) {
            case "running" -> set(set(reply, "status", "running"), "completedAt", "");
            case "other-session" -> earlier == 0 ? reply : set(reply, "sessionId", "another");
            case "other-token" -> set(reply, "requestId", "another").replaceFirst("(_RESULT|_ACK|_STATE) \\S+", "$1 another");
            case "other-owner" -> reply.replace("builder", "another");
            case "hangs-up" -> NOISE;
            case "held" -> {
                System.out.println("holding");
                Thread.sleep(Long.MAX_VALUE);
                yield reply;
            }
            default -> NOISE + "\r\n" + reply;
        };
    }

    /** In the JSON within the event's message, whose quotes are escaped. */
    private static String set(String reply, String key, String value) {
        return reply.replaceFirst("(\"" + key + "\\\\\": ?\\\\\")[^\\\\]*", "$1" + value);
    }

    private static BufferedReader lines(InputStream input) {
        return new BufferedReader(new InputStreamReader(input, StandardCharsets.UTF_8));
    }

    private static void beside(Work work) {
        var thread = new Thread(() -> {
            try {
                work.run();
            } catch (IOException | InterruptedException e) {
                // One side has hung up.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
