"""Templates of `FileCode`."""

from covidnet_gui.domain.codes.file import FileCode
from covidnet_gui.messages.translation import N_

TEMPLATES: dict[FileCode, str] = {
    FileCode.NOT_FOUND: N_("The file was not found. Is its drive still plugged in?"),
    FileCode.ACCESS_DENIED: N_(
        "The file cannot be opened: permission is denied, or another program is using it."
    ),
    FileCode.READ_FAILED: N_("The file cannot be opened: {detail}."),
    FileCode.NOT_REGULAR: N_("This is a folder or a device, not a file."),
    FileCode.EMPTY: N_("The file is empty. Copy or export it again."),
    FileCode.TOO_LARGE: N_("The file is too large: the limit is {gibibytes} GiB."),
    FileCode.CONTENT_TOO_LARGE: N_(
        "The data inside the file is too large: the limit is {mebibytes} MiB. "
        "Export the film by itself."
    ),
    FileCode.TOO_MANY_FILES: N_("Too many files: the limit is {count:,} at a time."),
    FileCode.TOO_MANY_PAGES: N_(
        "The PDF has too many pages: the limit is {count}. Save the film's page by itself."
    ),
    FileCode.ENCRYPTED: N_(
        "The file is protected by a password. Open it with the password, and save the film from it."
    ),
    FileCode.ZIP_DAMAGED: N_("The ZIP file is damaged or incomplete. Copy or download it again."),
    FileCode.PDF_DAMAGED: N_("The PDF is damaged or incomplete. Copy or download it again."),
    FileCode.UNSUPPORTED_ARCHIVE: N_(
        "This kind of archive ({format}) cannot be read. Extract it, and open its folder."
    ),
    FileCode.OFFICE_DOCUMENT: N_(
        "This is an office document, not an image. Save the film from it as a picture or a PDF."
    ),
}
