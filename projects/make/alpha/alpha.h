#pragma once

const char *alpha_value(void);
