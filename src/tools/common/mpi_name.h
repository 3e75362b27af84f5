#ifndef PX_TOOLS_MPI_NAME_H
#define PX_TOOLS_MPI_NAME_H

typedef struct px_mpi_name {
    char text[96];
} px_mpi_name;

/* The MPI library in use and its release, as "MPICH Version: 4.0.2" or "Open MPI v4.1.4". */
px_mpi_name px_mpi_in_use(void);

#endif
