package shape;

import java.util.function.Supplier;

/** The kinds of class that Java has. */
final class Outer {
    private Outer() {}

    static final class Nested implements Supplier<String> {
        @Override
        public String get() {
            return Slot.VALUE;
        }
    }

    /** The edit is in Outer$Anonymous$1. */
    static final class Anonymous implements Supplier<String> {
        private final Object inner = new Object() {
            @Override
            public String toString() {
                return Slot.VALUE;
            }
        };

        @Override
        public String get() {
            return inner.toString();
        }
    }

    static final class Lambda implements Supplier<String> {
        private final Supplier<String> made = () -> Slot.VALUE;

        @Override
        public String get() {
            return made.get();
        }
    }

    interface Default extends Supplier<String> {
        @Override
        default String get() {
            return Slot.VALUE;
        }
    }

    /** The edit is in Outer$Default. */
    static final class Heir implements Default {}
}
