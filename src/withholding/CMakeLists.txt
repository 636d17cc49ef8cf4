engine_module(withholding USES agent permissions)
