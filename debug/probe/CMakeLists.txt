tstop_add_layer(probe USES trace LIBRARIES PkgConfig::websockets)
