package late;

import java.util.function.Supplier;
import shape.Slot;

/** Its folder is made after the agent has begun to watch. */
final class Plain implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}
