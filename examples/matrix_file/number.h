/* Numbers as C and Fortran programs print them. */
#pragma once

#include <stdbool.h>

/* With the final '\0'. Holds the largest double as "%f" prints it. */
enum { WORD_LENGTH = 512 };

/* Whether the whole word is a decimal integer. It is for a count or an exponent that may be absurdly large: a double cannot wrap around. */
bool ParseInteger(const char word[], double *value);

/* The same for an index. One with more than 18 digits becomes LLONG_MAX, with its sign. */
bool ParseIndex(const char word[], long long *value);

/* Whether the whole word is a decimal number: 1, -.5, 1e3, 1.0D+03, or 0.1+101 as Fortran prints a three-digit exponent. The value is
   correctly rounded, and infinite if it overflows. The word must be shorter than WORD_LENGTH. */
bool ParseReal(const char word[], double *value);
