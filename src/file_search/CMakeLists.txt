engine_module(file_search USES builtins documents memory)
