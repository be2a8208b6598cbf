package shape;

import java.util.function.Supplier;

/** The class of most edits. Those below are each spoiled in one way, so no check depends on another. */
final class Plain implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Grown implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Widened implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Reparented implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Corrupt implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Unloaded implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Twice implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Untouched implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}

final class Refused implements Supplier<String> {
    @Override
    public String get() {
        return Slot.VALUE;
    }
}
