"""The visits against which a clinic can measure the model."""

from sqlite3 import Connection

from covidnet_gui.domain.visit import Visit
from covidnet_gui.storage.attachments import has_original
from covidnet_gui.storage.repository import require_visit


def list_confirmed_visits(connection: Connection) -> list[Visit]:
    """Return the visits with a lab result and the primary film's original file, oldest first.

    The arrays are not loaded.
    """
    cursor = connection.execute(
        "SELECT visit_key FROM visit_index WHERE id IN "
        "(SELECT index_id FROM visit_tags WHERE tag GLOB 'lab_result:*') ORDER BY timestamp"
    )
    visits = (require_visit(connection, row["visit_key"]) for row in cursor.fetchall())
    return [
        visit
        for visit in visits
        if visit.primary_film and has_original(connection, visit.primary_film.key)
    ]
