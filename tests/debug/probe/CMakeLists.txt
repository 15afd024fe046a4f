tstop_add_tests(USES probe THREADED control_test instruments_test link_test memory_test)
target_link_options(debug_probe_memory_test PRIVATE -Wl,--wrap=posix_memalign)
