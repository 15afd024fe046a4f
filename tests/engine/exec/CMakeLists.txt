tstop_add_tests(USES engine THREADED bert_test norms_test plans_test check_test)
target_link_options(engine_exec_memory_test PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign)
