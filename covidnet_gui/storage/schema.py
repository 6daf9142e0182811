"""The tables of store format 2. A change here needs a new `FORMAT_VERSION` and a migration."""

from sqlite3 import Connection

FORMAT_VERSION = 2
APPLICATION_ID = 0x43564E54  # "CVNT"

_RECORD_TABLES = """
CREATE TABLE patients (
    key TEXT PRIMARY KEY, patient_id TEXT NOT NULL, issuer TEXT NOT NULL, name TEXT NOT NULL,
    birth_date TEXT, sex TEXT, normalized_id TEXT NOT NULL);
CREATE INDEX patients_by_id ON patients (normalized_id);

-- Pairs of patients who share an id, and whom the user confirmed to be two people.
CREATE TABLE distinct_patients (
    patient_key TEXT NOT NULL REFERENCES patients ON DELETE CASCADE,
    other_key TEXT NOT NULL REFERENCES patients ON DELETE CASCADE,
    PRIMARY KEY (patient_key, other_key));
CREATE INDEX distinct_patients_by_other ON distinct_patients (other_key);

CREATE TABLE visits (
    key TEXT PRIMARY KEY, patient_key TEXT NOT NULL REFERENCES patients, created_at TEXT NOT NULL,
    stated_age_years REAL, vital_signs TEXT NOT NULL, lab_results TEXT NOT NULL, review TEXT,
    referral TEXT, note TEXT NOT NULL);
CREATE INDEX visits_by_patient ON visits (patient_key);

-- A patient is stored only while a visit refers to it.
CREATE TRIGGER delete_patient_after_last_visit AFTER DELETE ON visits
WHEN NOT EXISTS (SELECT 1 FROM visits WHERE patient_key = old.patient_key)
BEGIN DELETE FROM patients WHERE key = old.patient_key; END;
CREATE TRIGGER delete_patient_after_reassignment AFTER UPDATE OF patient_key ON visits
WHEN NOT EXISTS (SELECT 1 FROM visits WHERE patient_key = old.patient_key)
BEGIN DELETE FROM patients WHERE key = old.patient_key; END;

-- `result` is NULL until the file has been analyzed.
CREATE TABLE attachments (
    key TEXT PRIMARY KEY, visit_key TEXT NOT NULL REFERENCES visits ON DELETE CASCADE,
    kind TEXT NOT NULL, file TEXT NOT NULL, content_hash TEXT NOT NULL, added_at TEXT NOT NULL,
    confirmed_identity TEXT NOT NULL, metadata TEXT NOT NULL, study_uid TEXT NOT NULL,
    result TEXT, is_retryable INTEGER NOT NULL, attempt_count INTEGER NOT NULL DEFAULT 0);
CREATE INDEX attachments_by_visit ON attachments (visit_key);
CREATE INDEX attachments_by_hash ON attachments (content_hash);
CREATE INDEX attachments_by_study ON attachments (study_uid);
CREATE INDEX pending_attachments ON attachments (attempt_count) WHERE result IS NULL;
CREATE INDEX retryable_attachments ON attachments (visit_key) WHERE is_retryable;

CREATE TABLE originals (
    attachment_key TEXT PRIMARY KEY REFERENCES attachments ON DELETE CASCADE,
    content BLOB NOT NULL);
CREATE TABLE arrays (
    attachment_key TEXT PRIMARY KEY REFERENCES attachments ON DELETE CASCADE,
    content BLOB, heatmap BLOB);

CREATE TABLE send_queue (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    attachment_key TEXT NOT NULL REFERENCES attachments ON DELETE CASCADE,
    destination TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'waiting',
    revision INTEGER NOT NULL DEFAULT 0, attempt_count INTEGER NOT NULL DEFAULT 0,
    next_attempt_at REAL NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '',
    UNIQUE (attachment_key, destination));
CREATE INDEX send_queue_by_state ON send_queue (state, next_attempt_at);

CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL);
"""
# Derived from the record tables by `visit_index.update_index`.
_INDEX_TABLES = """
CREATE TABLE visit_index (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    visit_key TEXT NOT NULL UNIQUE REFERENCES visits ON DELETE CASCADE, revision TEXT NOT NULL,
    visit_date TEXT NOT NULL, film_date TEXT, timestamp REAL NOT NULL, urgency INTEGER NOT NULL,
    score REAL NOT NULL, sort_name TEXT NOT NULL, search_text TEXT NOT NULL);
CREATE INDEX visit_index_by_date ON visit_index (visit_date, urgency, score, timestamp);
CREATE INDEX visit_index_by_urgency ON visit_index (urgency, score, timestamp);
CREATE INDEX visit_index_by_time ON visit_index (timestamp);
CREATE INDEX visit_index_by_name ON visit_index (sort_name, timestamp DESC);
CREATE INDEX visit_index_by_film_date ON visit_index (film_date);

CREATE TABLE visit_tags (
    tag TEXT NOT NULL, index_id INTEGER NOT NULL REFERENCES visit_index ON DELETE CASCADE,
    PRIMARY KEY (tag, index_id)) WITHOUT ROWID;
CREATE INDEX visit_tags_by_visit ON visit_tags (index_id);

CREATE VIRTUAL TABLE visit_search USING fts5 (
    search_text, content = visit_index, content_rowid = id, columnsize = 0,
    tokenize = 'trigram case_sensitive 1');
INSERT INTO visit_search (visit_search, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER insert_search_text AFTER INSERT ON visit_index BEGIN
    INSERT INTO visit_search (rowid, search_text) VALUES (new.id, new.search_text);
END;
CREATE TRIGGER delete_search_text AFTER DELETE ON visit_index BEGIN
    INSERT INTO visit_search (visit_search, rowid, search_text)
    VALUES ('delete', old.id, old.search_text);
END;
"""


def create_tables(connection: Connection) -> None:
    connection.executescript(_RECORD_TABLES + _INDEX_TABLES)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
