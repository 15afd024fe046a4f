pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)

tstop_add_layer(engine USES base
  LIBRARIES PkgConfig::openblas PkgConfig::jansson PkgConfig::zlib PkgConfig::crypto)
