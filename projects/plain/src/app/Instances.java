package app;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** One lasting instance of each class that was asked for. Each is a Supplier. */
final class Instances {
    private final Map<String, Supplier<?>> usual = new HashMap<>();
    private final Map<String, Supplier<?>> copies = new HashMap<>();

    /** With {@code isCopy}, of a second copy of the class, in a loader of its own. */
    String value(String name, boolean isCopy) throws IOException, ReflectiveOperationException {
        Map<String, Supplier<?>> known = isCopy ? copies : usual;
        if (!known.containsKey(name)) {
            ClassLoader loader = isCopy
                    ? new URLClassLoader(new URL[] {Path.of("classes").toUri().toURL()}, null)
                    : Instances.class.getClassLoader();
            var constructor = Class.forName(name, true, loader).getDeclaredConstructor();
            constructor.setAccessible(true);
            known.put(name, (Supplier<?>) constructor.newInstance());
        }
        // A value is padded to the length of its slot.
        return "\"value\":\"" + known.get(name).get().toString().replace("~", "") + "\"";
    }
}
