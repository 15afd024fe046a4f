tstop_add_tests(USES dump THREADED quota_test)
