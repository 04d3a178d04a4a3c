# Bratu's problem in C and in Fortran, against the Skua whose skua-compile is on the PATH.
FC         = mpif90
FFLAGS     = -ffree-line-length-none
SKUA_FLAGS = $(shell skua-compile --cflags)
SKUA_LIBS  = $(shell skua-compile --libs)

bratu-c: bratu.c libphysics.so
	$(CC) $(CFLAGS) $(SKUA_FLAGS) -o $@ bratu.c -L. -lphysics '-Wl,-rpath,$$ORIGIN' $(SKUA_LIBS)

libphysics.so: physics.c
	skua-compile physics.c

bratu-fortran: bratu.F90 skua.o
	$(FC) $(FFLAGS) $(SKUA_FLAGS) -o $@ bratu.F90 skua.o $(SKUA_LIBS)

skua.o:
	$(FC) $(FFLAGS) $(SKUA_FLAGS) -c $(shell skua-compile --fortran)
