import java.util.function.Supplier;
import shape.Slot;

/** A class with no package. */
final class Bare implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}
