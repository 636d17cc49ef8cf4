engine_module(brain USES types LINKS ${SQLITECPP_LIBRARY} SQLite::SQLite3)
