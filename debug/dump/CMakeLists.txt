pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)

tstop_add_layer(dump USES trace LIBRARIES PkgConfig::zlib)
