package shape;

/** As in `shapes`. */
interface Slot {
    String VALUE = "unedited~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~";
}
