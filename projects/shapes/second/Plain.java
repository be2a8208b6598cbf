package second;

import java.util.function.Supplier;
import shape.Slot;

/** Lives in the second watched folder. */
final class Plain implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}
