tstop_add_tests(USES engine)

# Every x86-64 CPU can run these kernels.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_test(NAME engine/blas/named_core COMMAND engine_blas_blas_test)
  set_tests_properties(engine/blas/named_core PROPERTIES ENVIRONMENT OPENBLAS_CORETYPE=Prescott)
endif()
