add_subdirectory(shell)
engine_module(permissions USES journal net shell sandbox EXCEPT "^shell/")
