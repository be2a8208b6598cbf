#include "alpha.h"
#include <stdio.h>

int main(void) { return puts(alpha_value()) == EOF; }
