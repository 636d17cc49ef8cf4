from blackbox.conftest import description, fake, new_engine  # noqa: F401
