tstop_add_tests(USES engine THREADED model_dir_test)
