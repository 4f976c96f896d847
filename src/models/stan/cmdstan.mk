# Builds $WORK/model.so. It runs in CmdStan's folder, whose makefiles know the installation's flags,
# and writes nothing there: that may be read-only, or shared by many jobs.
-include make/local
override STAN_THREADS :=
override STAN_MPI :=
override STAN_OPENCL :=
STAN ?= stan/
MATH ?= $(STAN)lib/stan_math/
INC_FIRST ?= -I $(STAN)src
include $(MATH)make/compiler_flags
include $(MATH)make/libraries

# All but the first keep a library as fast as a program, in its calls and in finding the tape.
SHARED = -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -ftls-model=initial-exec

# The installation's own SUNDIALS is not built for a shared library.
SOLVERS = $(sort $(SUNDIALS_CVODES:.o=.c) $(SUNDIALS_IDAS:.o=.c) $(SUNDIALS_KINSOL:.o=.c) \
                 $(SUNDIALS_NVECSERIAL:.o=.c))
SOLVER_FLAGS = $(CPPFLAGS_SUNDIALS) $(INC_SUNDIALS) -O$(O) \
               -include $(SUNDIALS)/include/stan_sundials_printf_override.hpp -x c $(SOLVERS)

# The process may already hold an older libstdc++ than this compiler's.
RUNTIME = $(if $(wildcard $(shell $(CXX) -print-file-name=libstdc++.a)),-static-libstdc++)

.PHONY: mcsweep-model
mcsweep-model:
	$(COMPILE.cpp) $(SHARED) -w -I "$$WORK" -include cmdstan_prelude.hpp \
	    -o "$$WORK/model.o" "$$WORK/cmdstan_program.cpp"
	solvers=; if grep -q SUNContext_Create "$$WORK/model.o"; then solvers='$(SOLVER_FLAGS)'; fi; \
	$(CXX) -shared -pthread $(SHARED) $(RUNTIME) -w -s -Wl,--exclude-libs,ALL,-z,defs \
	    -o "$$WORK/model.so" "$$WORK/model.o" $$solvers
