# A package holds the core for one minor version of PETSc, with one MPI. This version is that of conda-forge's FEniCSx 0.11.
petsc: ["3.25"]
mpi: [mpich, openmpi]
backend: [cuda, serial]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
