/* What a test can see and set of the library that stands in for cuDSS where there is no GPU. */
#pragma once

typedef struct {
  int analyses, factorizations, solves; /* so far */
  int threads, cores;                   /* that the last analysis was given, and could run on */

  /* The factors are those of a matrix whose entries are off by up to this share. The second acts if the analysis saw other values. */
  double error, error_with_old_analysis;
  int    solves_until_garbage; /* if positive, the solve that counts it down to 1 and all later ones return b */
  int    status;               /* of each factorisation */
} FakeCudss;

extern FakeCudss fake_cudss;
