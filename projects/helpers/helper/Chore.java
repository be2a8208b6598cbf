package helper;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.jar.JarFile;

/** Small commands that are the same on every system. Several stand in for a build below a wrapper. */
public final class Chore {
    private Chore() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        switch (args[0]) {
            case "link" -> Files.createSymbolicLink(Path.of(args[1]), Path.of(args[2]));
            case "release" -> {
                try (var jar = new JarFile(args[1])) {
                    System.out.print(jar.getManifest().getMainAttributes().getValue("Implementation-Version"));
                }
            }
            case "echo" -> {
                System.out.print(List.of(args).subList(2, args.length));
                System.in.transferTo(System.err);
                System.exit(Integer.parseInt(args[1]));
            }
            case "base64url" -> System.out.print(Base64.getUrlEncoder().withoutPadding().encodeToString(System.in.readAllBytes()));
            case "nap" -> Thread.sleep(Long.parseLong(args[1]));
            case "stall" -> stall(Path.of(args[1]));
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    /** Until the file exists, or whoever started this has gone. */
    private static void stall(Path file) throws InterruptedException {
        var parent = ProcessHandle.current().parent();
        System.out.println("stalled");
        while (Files.notExists(file) && ProcessHandle.current().parent().equals(parent)) {
            Thread.sleep(10);
        }
    }
}
