import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The subject of tests/it/windows.rs. Its first argument says what it does. */
public final class Child {
    private Child() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        switch (args[0]) {
            case "echo" -> List.of(args).subList(1, args.length).forEach(arg -> System.out.print("[" + arg + "]"));
            case "sleep" -> Thread.sleep(Long.MAX_VALUE);
            case "leak" -> startGrandchild(Path.of(args[1]));
            case "parent" -> {
                startGrandchild(Path.of(args[1]));
                System.out.println("ready");
                Thread.sleep(Long.MAX_VALUE);
            }
            case "hold" -> {
                // Unlike java.nio, this stream forbids renaming and deleting the file.
                try (InputStream held = new FileInputStream(args[1])) {
                    System.out.println("ready " + held.available());
                    Thread.sleep(Long.MAX_VALUE);
                }
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    /** Starts a JVM that holds our pipes open, and writes its id and ours to a file. */
    private static void startGrandchild(Path pids) throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String classes = System.getProperty("java.class.path");
        Process grandchild = new ProcessBuilder(java, "-cp", classes, "Child", "sleep").inheritIO().start();
        Files.writeString(pids, grandchild.pid() + " " + ProcessHandle.current().pid() + "\n");
    }
}
