#include "number.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool IsDigit(char c)
{
  return c >= '0' && c <= '9';
}

static const char *SkipSign(const char *text)
{
  return text + (*text == '+' || *text == '-');
}

/* Appends the digits at `text` to *value and returns their end. The result is exact while it is below 2^53. */
static const char *AppendDigits(const char *text, double *value)
{
  double sum = *value;

  for (; IsDigit(*text); text++) sum = 10 * sum + (*text - '0');
  *value = sum;
  return text;
}

bool ParseInteger(const char word[], double *value)
{
  const char *digits = SkipSign(word);

  *value = 0;
  if (!IsDigit(*digits) || *AppendDigits(digits, value)) return false;
  if (word[0] == '-' && *value > 0) *value = -*value;
  return true;
}

bool ParseIndex(const char word[], long long *value)
{
  const char *digit = SkipSign(word);
  long long   sum   = 0;

  if (!IsDigit(*digit)) return false;
  for (; IsDigit(*digit); digit++) sum = sum < 100000000000000000 ? 10 * sum + (*digit - '0') : LLONG_MAX;
  *value = word[0] == '-' ? -sum : sum;
  return !*digit;
}

/* strtod() on the word with its exponent spelled the C way. */
static double RoundSlowly(const char word[], size_t mantissa_length, const char exponent[])
{
  char text[WORD_LENGTH + 1];

  memcpy(text, word, mantissa_length);
  text[mantissa_length] = 'e';
  memcpy(text + mantissa_length + 1, exponent, strlen(exponent) + 1);
  return strtod(text, NULL);
}

bool ParseReal(const char word[], double *value)
{
  static const double exact_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  double              digits = 0, power = 0;
  const char         *first = SkipSign(word), *point = AppendDigits(first, &digits);
  const bool          has_point = *point == '.';
  const char         *end = has_point ? AppendDigits(point + 1, &digits) : point, *exponent = end;

  if (end - first == has_point) return false;
  if (*end) {
    if (strchr("eEdD", *end)) exponent++;
    else if (!has_point || strlen(end) != sizeof("+100") - 1) return false;
    if (!ParseInteger(exponent, &power)) return false;
  }
  if (has_point) power -= (double)(end - point - 1);

  /* With both factors exact, one operation rounds correctly, and several times faster than strtod(). */
  if (digits < 0x1p53 && fabs(power) <= 22) {
    *value = power < 0 ? digits / exact_powers[(int)-power] : digits * exact_powers[(int)power];
    if (word[0] == '-') *value = -*value;
  } else *value = RoundSlowly(word, (size_t)(end - word), exponent);
  return true;
}
