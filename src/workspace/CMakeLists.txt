add_subdirectory(checkpoint_helper)

engine_module(workspace USES base brain net sandbox EXCEPT "^checkpoint_helper/")
add_dependencies(engine_workspace engine-checkpoint)
