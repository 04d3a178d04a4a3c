# rattler-build build -r conda -c conda-forge --variant backend=cuda --variant mpi=mpich
context:
  version: 0.1.0

package:
  name: skua
  version: ${{ version }}

source:
  path: ..

build:
  number: 0
  string: ${{ backend }}_${{ mpi }}_h${{ hash }}_0
  skip: not linux
  variant:
    down_prioritize_variant: ${{ 0 if backend == "cuda" else 1 }}
  script:
    file: build.sh
    env:
      SKUA_BACKEND: ${{ backend }}

requirements:
  build:
    - ${{ stdlib("c") }}
    - cmake >=3.21
    - ninja
    - pkg-config
    - python
  # Residuals are compiled where the package is used, by the compilers that built it. So those are in the prefix.
  host:
    - gxx 14.*
    - sysroot_linux-64 ${{ c_stdlib_version }}.*
    - petsc ${{ petsc }}.* real_*
    - ${{ mpi }}
    - zlib
    - if: backend == "cuda"
      then: [cuda-version 12.9.*, cuda-nvcc-impl, cuda-cudart-static, cuda-cudart-dev, cuda-driver-dev]
  # A core serves every patch release, and FEniCSx may be held to an earlier one than the build took.
  ignore_run_exports:
    by_name: [petsc]
  run:
    - petsc ${{ petsc }}.* real_*
    - sysroot_linux-64 ${{ c_stdlib_version }}.* # for residuals
    - if: backend == "cuda"
      then: [gxx 14.*, cuda-version 12.9.*, cuda-nvcc-impl, cuda-cudart-static, cuda-cudart-dev, cuda-driver-dev]
      else: [gxx >=14]

tests:
  - package_contents:
      bin: [skua-run, skua-compile, skua-demo]
      files: [share/doc/skua/LICENSE, share/doc/skua/examples/solve.c]
  - script:
      - skua-compile $PREFIX/share/doc/skua/examples/bratu/physics.c
      - skua-run python $PREFIX/share/doc/skua/examples/poisson.py -skua_substitute -skua_view
      - if: backend != "cuda"
        then: [skua-run --check, skua-demo -grid 30]
    requirements:
      run: [fenics-dolfinx]

about:
  summary: Runs the linear solves of unmodified PETSc programs on a GPU
  license: BSD-2-Clause AND BSD-3-Clause # Kokkos has the second
  license_file: [LICENSE, kokkos-LICENSE]
