package shape;

/** javac copies this text into each class that uses it. A suite overwrites it there, to make an edit with no compiler. */
public interface Slot {
    String VALUE = "unedited~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~";
}
