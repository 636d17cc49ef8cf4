engine_module(skills USES catalog llm memory sandbox tools vault)
