/* Matrices. */
#ifndef SKUA_MAT_H
#define SKUA_MAT_H

#include <petscmat.h>
#include <skua/core.h>

#define MATAIJSKUA    "aijskua"
#define MATSEQAIJSKUA "seqaijskua"
#define MATMPIAIJSKUA "mpiaijskua"

#endif
