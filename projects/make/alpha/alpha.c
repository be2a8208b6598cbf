#include "alpha.h"

const char *alpha_value(void) { return "one"; }
