engine_module(attachments USES agent documents withholding)
