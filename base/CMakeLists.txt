tstop_add_layer(base LIBRARIES Threads::Threads m)
set_source_files_properties(version.c PROPERTIES COMPILE_DEFINITIONS TSTOP_VERSION_TEXT="${PROJECT_VERSION}")
