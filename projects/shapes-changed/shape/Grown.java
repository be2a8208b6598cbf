package shape;

import java.util.function.Supplier;

/** Classes of `shapes` with another structure, which an agent may refuse. This one has a new method. */
final class Grown implements Supplier<String> {
    @Override
    public String get() {
        return added();
    }

    String added() {
        return Slot.VALUE;
    }
}

final class Widened implements Supplier<String> {
    int added;

    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Reparented extends Thread implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Refused extends Thread implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}
