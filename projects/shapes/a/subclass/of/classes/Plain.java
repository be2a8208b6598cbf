package a.subclass.of.classes;

import java.util.function.Supplier;
import shape.Slot;

/** The simple name of another class, in a deep package whose name has "class" in it. */
final class Plain implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}
