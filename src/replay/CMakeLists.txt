engine_module(replay USES agent connectors hooks service skills withholding workspace LINKS -l:libz.a)
