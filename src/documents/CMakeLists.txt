add_subdirectory(extractor)

engine_module(documents USES base sandbox types EXCEPT "^extractor/")
add_dependencies(engine_documents engine-document)
