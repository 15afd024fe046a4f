tstop_add_tests(USES engine THREADED saving_test trainer_test)
