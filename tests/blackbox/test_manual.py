"""The manual's links lead somewhere, and it names all that the Engine offers."""

import re

from blackbox.support.engine import REPOSITORY

PAGES = sorted((REPOSITORY / "docs").rglob("*.md"))
OTHER_PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("sdk/*/README.md"), REPOSITORY / "data/README.md"]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links_in(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page))


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def reference(*names):
    return "".join((REPOSITORY / "docs/reference" / name).read_text() for name in names)


def test_every_link_and_anchor_resolves():
    links = [(page, link) for page in PAGES + OTHER_PAGES for link in links_in(page)]
    assert len(links) > len(PAGES)
    assert [f"{page}: {link}" for page, link in links if not resolves(link, page)] == []


def test_every_page_that_the_source_names_exists():
    folders = ["src", "scripts", "packaging", "openapi", "cmake", "bench"]
    files = [file for folder in folders for file in (REPOSITORY / folder).rglob("*") if file.is_file()]
    named = [
        (file, link)
        for file in [*files, REPOSITORY / "run", REPOSITORY / "CONTRIBUTING.md"]
        for link in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text(errors="replace"))
    ]
    assert named
    assert [f"{file}: {link}" for file, link in named if not resolves(link, REPOSITORY / "README.md")] == []


def test_the_readme_lists_every_page():
    listed = {REPOSITORY / link for link in links_in(REPOSITORY / "README.md")}
    assert set(PAGES) - listed == set()


def test_the_reference_names_every_route_and_event(engine):
    document = engine.http.get("/openapi.json").json()
    routes = reference("api.md", "connectors.md", "memory.md", "webhooks.md")
    paths = {
        re.sub(r"/(episodes|knowledge|social)(?!.*reopen)", "/{store}", path) for path in document["paths"]
    }
    assert {path for path in paths if not re.search(rf" {re.escape(path)}[`?]", routes)} == set()

    schemas = document["components"]["schemas"]
    types = [schemas[kind["$ref"].split("/")[-1]]["properties"]["type"] for kind in schemas["Event"]["oneOf"]]
    names = {name for type_ in types for name in type_.get("enum") or [type_["const"]]}
    assert {name for name in names if f"`{name}`" not in reference("events.md")} == set()


def test_the_reference_names_every_setting_and_command(engine):
    source = "".join(file.read_text() for file in (REPOSITORY / "src/app/settings").glob("*.cpp"))
    settings = set(re.findall(r'"([A-Z]+(?:_[A-Z0-9]+)+)"', source))
    assert "ALLOWED_ROOTS" in settings
    manual = reference("settings.md", "providers.md", "observability.md")
    assert {name for name in settings if name not in manual} == set()

    listing = engine.cli("--help").stdout.split("Subcommands:\n")[1].split("Examples:")[0]
    commands = {line.split()[0] for line in listing.strip().splitlines()}
    assert {name for name in commands if f"`engine {name}" not in reference("cli.md")} == set()
