tstop_add_layer(probe USES trace dump LIBRARIES PkgConfig::websockets)
