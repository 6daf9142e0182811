"""Extract the messages from the source, and merge them into each .po catalog."""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

PACKAGE_DIRECTORY = Path(__file__).parents[1] / "covidnet_gui"
CATALOG_DIRECTORY = PACKAGE_DIRECTORY / "messages" / "locale"
KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2)}


def extract_messages() -> Catalog:
    template = Catalog()
    for path, _line, text, comments, _context in extract_from_dir(
        PACKAGE_DIRECTORY, keywords=KEYWORDS, comment_tags=["Translators:"]
    ):
        template.add(text, locations=[(Path(path).as_posix(), 0)], auto_comments=comments)
    return template


def update_catalog(path: Path, template: Catalog) -> int:
    """Return the number of messages that have no translation."""
    with path.open("rb") as file:
        catalog = read_po(file)
    # A fuzzy match could carry the wrong clinical meaning over to a changed message.
    catalog.update(template, no_fuzzy_matching=True, update_creation_date=False)
    for message in catalog:
        message.flags.discard("python-format")  # Babel reads "90% of" as a % placeholder
    with path.open("wb") as file:
        write_po(file, catalog, width=100, ignore_obsolete=True, include_lineno=False)
    translations = (message.string for message in catalog if message.id)
    return sum(not forms or not all(forms) for forms in translations)


def main() -> None:
    template = extract_messages()
    for path in sorted(CATALOG_DIRECTORY.glob("*.po")):
        print(f"{path.name}: {update_catalog(path, template)} of {len(template)} untranslated")


if __name__ == "__main__":
    main()
