add_subdirectory(keeper)

engine_room(workspace USES base brain net sandbox EXCEPT "^keeper/")
add_dependencies(engine_workspace engine-checkpoint)
