add_subdirectory(shell)
engine_room(permissions USES journal net policy sandbox EXCEPT "^shell/")
