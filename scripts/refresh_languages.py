"""Writes data/stop-words.txt and data/date-phrases.txt. data/README.md describes them.

Usage: refresh_languages.py LUCENE_JAR [CLDR_FOLDER]

LUCENE_JAR is lucene-analysis-common from Maven Central. CLDR_FOLDER is CLDR's `common` folder, by default
that of Debian's unicode-cldr-core. language-extras.toml is kept by hand.
"""

import re
import sys
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parent.parent
EXTRAS: dict[str, dict[str, Any]] = tomllib.loads((ROOT / "scripts/language-extras.toml").read_text())

# English has its list in src/memory/search/english.cpp.
SNOWBALL_LISTS = {
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "id": "indonesian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ru": "russian",
    "sv": "swedish",
}
LUCENE_LISTS = ["ar", "ca", "el", "eu", "ga", "hi", "hy", "lt", "ne", "ro", "sr", "ta", "tr"]
OTHER_LOCALES = {"ar": ["ar_SY"], "sr": ["sr_Latn"], "zh": ["zh_Hant"]}
# In these a month's name takes endings. Elsewhere a word with its stem is another word: julio and Julia.
INFLECTED_MONTHS = {"el", "eu", "fi", "hu", "hy", "lt", "ne", "ru", "sr", "ta", "tr"}
UNSPACED = {"ja", "zh"}
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
# Phrases also come without these, as in "del mes pasado".
ARTICLES = {"el", "la", "le", "l"}

# A phrase, its kind and its value.
Phrase = tuple[str, str, str]


def words_in(text: str) -> list[str]:
    """Splits and spells words as words_of does in src/memory/search/words.cpp."""
    text = unicodedata.normalize("NFKC", text.casefold())
    text = re.sub("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u200c\u200d]", "", text)
    return "".join(c if unicodedata.category(c)[0] in "LMN" or c == "#" else " " for c in text).split()


def without_accents(word: str) -> str:
    return re.sub(
        "[\u00c0-\u03ff\u1e00-\u1fff]", lambda letter: unicodedata.normalize("NFD", letter[0])[0], word
    )


def extra_words(language: str, name: str) -> list[str]:
    return words_in(EXTRAS.get(language, {}).get(name, ""))


def listed_stop_words(jar: ZipFile, language: str) -> Iterator[str]:
    if language in SNOWBALL_LISTS:
        path = f"snowball/{SNOWBALL_LISTS[language]}_stop.txt"
    elif language in LUCENE_LISTS:
        path = f"{language}/stopwords.txt"
    else:
        return
    text = jar.read(f"org/apache/lucene/analysis/{path}").decode("utf-8-sig")
    for entry in re.sub("[|#].*", "", text).split():
        if len(words := words_in(entry)) == 1:
            yield words[0]


def spellings_of(word: str, language: str) -> set[str]:
    if not unicodedata.name(word[0]).startswith("LATIN"):
        return {without_accents(word)}
    # The Romanian list has cedillas where today's texts have commas.
    modern = word.replace("ş", "ș").replace("ţ", "ț") if language == "ro" else word
    return {word, modern, without_accents(word)}


def stop_word_lines(jar: ZipFile) -> Iterator[str]:
    stop_in: dict[str, set[str]] = defaultdict(set)
    first_person_in: dict[str, set[str]] = defaultdict(set)
    for language in EXTRAS:
        first_person = extra_words(language, "first_person")
        words = {*listed_stop_words(jar, language), *extra_words(language, "stop"), *first_person}
        for word in words - set(extra_words(language, "content")):
            for spelling in spellings_of(word, language):
                stop_in[spelling].update({language} - {"en"})
                if word in first_person:
                    first_person_in[spelling].add(language)
    for word, languages in stop_in.items():
        yield "\t".join([word, " ".join(sorted(languages)), " ".join(sorted(first_person_in[word]))]).rstrip()


def month_names(locale: ElementTree.Element, language: str) -> Iterator[Phrase]:
    short = "month" if language == "en" else "short_month"
    for width, kind in [("wide", "month"), ("abbreviated", short)]:
        for month in locale.iterfind(f".//calendar[@type='gregorian']//monthWidth[@type='{width}']/month"):
            # Catalan has "de maig" and "d'abril".
            name = re.sub("^(de |d\u2019)", "", month.text or "")
            if not re.search(r"\d", name) and language not in UNSPACED:
                yield name, kind, month.attrib["type"]


def relative_dates(locale: ElementTree.Element, language: str) -> Iterator[Phrase]:
    for unit in ["day", "week", "month", "year"]:
        field = f".//fields/field[@type='{unit}']"
        for relative in locale.iterfind(f"{field}/relative"):
            if (offset := int(relative.attrib["type"])) <= 0:
                yield relative.text or "", f"{unit}s", str(-offset)
        for pattern in locale.iterfind(f"{field}/relativeTime[@type='past']/*"):
            text = pattern.text or ""
            if "{0}" in text:
                yield text.replace("{0}", " # "), f"{unit}s", ""
            elif count := {"one": "1", "two": "2"}.get(pattern.attrib["count"]):
                yield text, f"{unit}s", count
    # Without spaces a weekday cannot be told from the start of the next word.
    for number, weekday in enumerate([] if language in UNSPACED else WEEKDAYS, 1):
        for relative in locale.iterfind(f".//fields/field[@type='{weekday}']/relative[@type='-1']"):
            yield relative.text or "", "weekday", str(number)


def spelled_numbers(rules: Path) -> Iterator[Phrase]:
    if not rules.exists():
        return
    for ruleset in ElementTree.parse(rules).iterfind(".//ruleset"):
        if re.match("spellout-(cardinal|numbering$)", ruleset.attrib["type"]):
            for rule in ruleset:
                if re.fullmatch("[1-9]|10", rule.attrib["value"]) and not re.search(
                    "[=← ]", rule.text or " "
                ):
                    yield rule.text or "", "number", rule.attrib["value"]


def phrases_of(cldr: Path, language: str) -> list[Phrase]:
    phrases: list[Phrase] = []
    for name in [language, *OTHER_LOCALES.get(language, [])]:
        locale = ElementTree.parse(cldr / f"main/{name}.xml").getroot()
        phrases += [*month_names(locale, language), *relative_dates(locale, language)]
        phrases += spelled_numbers(cldr / f"rbnf/{name}.xml")
    for kind in ["before", "after", "link"]:
        phrases += [(word, kind, "") for word in extra_words(language, kind)]
    for text, meaning in EXTRAS[language].get("phrases", {}).items():
        kind, _, value = meaning.partition(" ")
        phrases.append((text, kind, value))
    if language in UNSPACED:
        # A spelled number is part of the same run as its unit.
        numbers = [("".join(words_in(text)), value) for text, kind, value in phrases if kind == "number"]
        counted = [(text, kind) for text, kind, _ in phrases if "#" in text]
        phrases = [phrase for phrase in phrases if phrase[1] != "number"]
        for text, kind in counted:
            phrases += [(text.replace(" ", "").replace("#", name), kind, value) for name, value in numbers]
    return phrases


def date_phrase_lines(cldr: Path) -> Iterator[str]:
    for language in EXTRAS:
        for text, kind, value in phrases_of(cldr, language):
            words = [without_accents(word) for word in words_in(text)]
            if len(words) > 2 and words[0] in ARTICLES:
                words.pop(0)
            # CLDR has some phrases in English where it lacks a translation.
            if language == "yi" and text.isascii():
                continue
            is_month = kind.endswith("month")
            inflects = kind == "month" and language in INFLECTED_MONTHS if is_month else len(words) > 1
            forms = "inflected" if inflects and language != "en" else ""
            yield "\t".join([" ".join(words), language, kind, value, forms]).rstrip()


def write_table(name: str, lines: Iterator[str]) -> None:
    (ROOT / "data" / name).write_text("".join(f"{line}\n" for line in sorted(set(lines), key=str.encode)))


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    cldr = Path(sys.argv[2] if len(sys.argv) == 3 else "/usr/share/unicode/cldr/common")
    with ZipFile(sys.argv[1]) as jar:
        write_table("stop-words.txt", stop_word_lines(jar))
    write_table("date-phrases.txt", date_phrase_lines(cldr))


if __name__ == "__main__":
    main()
