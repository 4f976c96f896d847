# Precompiles Stan's headers with the flags that a model gets. GCC then finds the result by -iquote.
include $(SOURCE)/cmdstan.mk

%/cmdstan_prelude.hpp.gch:
	$(COMPILE.cpp) $(SHARED) -w -x c++-header -o $@.new $(SOURCE)/cmdstan_prelude.hpp
	mv $@.new $@
