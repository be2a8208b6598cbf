package shape;

import java.util.function.Supplier;

/** State in the very class that is reloaded. */
final class Kept implements Supplier<String> {
    static int callsOfAll;
    private int calls;

    static {
        System.setProperty("initialised", Integer.toString(Integer.getInteger("initialised", 0) + 1));
    }

    @Override
    public String get() {
        return String.join(" ", Slot.VALUE, Integer.toString(++callsOfAll), Integer.toString(++calls),
                System.getProperty("initialised"));
    }
}
