foreach(example estimator_hook estimator_tfrecords wrapped_run)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE tstop_probe)
endforeach()
