/* Numbers as C and Fortran programs print them. */
#pragma once

#include <stdbool.h>

/* With the final '\0'. Holds the largest double as "%f" prints it. */
enum { WORD_LENGTH = 512 };

/* Whether the whole word is a decimal integer. A double is exact for any index that fits in memory, and cannot wrap around. */
bool ParseInteger(const char word[], double *value);

/* Whether the whole word is a decimal number: 1, -.5, 1e3, 1.0D+03, or 0.1+101 as Fortran prints a three-digit exponent. The value is
   correctly rounded, and infinite if it overflows. The word must be shorter than WORD_LENGTH. */
bool ParseReal(const char word[], double *value);
