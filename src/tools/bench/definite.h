/* Turns a file's matrix into one that conjugate gradients can solve, at any size. */
#ifndef PX_TOOLS_DEFINITE_H
#define PX_TOOLS_DEFINITE_H

#include "tools/common/problem.h"

#include <pexch.h>

typedef enum px_matrix_kind { PX_POSITIVE, PX_NEGATIVE, PX_GRAPH } px_matrix_kind;

/* Replaces what px_matrix_read gave by a symmetric matrix with 1 on its diagonal, which is Jacobi's
 * preconditioner applied once and for all. A matrix of ones alone is a mesh's graph, and stands for
 * its shifted Laplacian. Refuses all that is plainly not definite; the rest shows in a solve.
 * name is the file's. The caller frees the matrix in any case. */
bool px_definite_prepare(pexch_csr *matrix, px_matrix_kind *kind, const char *name,
                         px_problem *problem);

/* The first n_rows rows and columns of endless copies of the matrix along the diagonal, for
 * px_matrix_free. They are definite if the matrix is. */
pexch_csr px_definite_resize(const pexch_csr *matrix, int64_t n_rows);

#endif
